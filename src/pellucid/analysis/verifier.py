"""Rejects modules that are structurally broken: block shape, dominance and basic type agreement.

The rules of an environment such as Vulkan are spirv-val's job.
"""

from __future__ import annotations

from pellucid.analysis.flow import (
    blocks_in_order,
    contains,
    instructions_of,
    is_available,
    nesting_depth,
    number_instructions,
)
from pellucid.analysis.typing_rules import describe_type, type_fault
from pellucid.errors import InvalidModuleError
from pellucid.hints import Callable
from pellucid.ir.module import Module
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction, Pseudo
from pellucid.spirv.enums import Capability, StorageClass
from pellucid.spirv.kinds import takes_only_values
from pellucid.spirv.limits import DEEPEST_CONSTRUCT, past_limit
from pellucid.spirv.opcodes import Op
from pellucid.spirv.roles import is_core, is_glsl, opcode_name
from pellucid.spirv.words import INVALID_ADVICE


class _BrokenError(Exception):
    def __init__(self, at: Instruction, function: Function | None, cause: str) -> None:
        super().__init__(cause)
        self.at = at
        self.function = function
        self.cause = cause


def verify(module: Module, places: Callable[[], dict[Instruction, int]] | None = None) -> None:
    """Raises InvalidModuleError. With the reader's `places`, the message gives the word where the fault is."""
    try:
        _verify_module(module)
    except _BrokenError as broken:
        raise _describe(broken, None if places is None else places().get(broken.at)) from None


def _verify_module(module: Module) -> None:
    for item in module.globals:
        if not item.erased and (item.opcode == Op.VARIABLE or item.opcode == Op.CONSTANT_COMPOSITE):
            _check_types(item, None)
        elif item.is_number and not item.type.is_scalar:
            raise _fault(item, None, f"cannot be {describe_type(item.type)}")
    for function in module.functions:
        if not function.erased:
            _verify_function(module, function)


def verify_uses(module: Module) -> None:
    """Counts the uses afresh. Only a pass that goes round the editor can make this fail."""
    counts: dict[Instruction, int] = {}
    code = [each for function in module.functions if not function.erased for each in instructions_of(function)]
    for user in code:
        for operand in user.operands:
            if operand.tracks_uses:
                counts[operand] = counts.get(operand, 0) + 1
    for value in code + module.variables() + list(counts):
        found = counts.get(value, 0)
        if value.tracks_uses and (value.use_count != found or len(value.users()) != found):
            cause = f"has {found} uses, but {value.use_count} are counted"
            raise _describe(_fault(value, None if value.block is None else value.block.function, cause), None)


def check_nesting(module: Module, whose: str) -> None:
    """Raises UnsupportedError if control flow nests deeper than SPIR-V allows."""
    for function in module.functions:
        could_be_deep = len(function.blocks) > 2 * DEEPEST_CONSTRUCT and not function.erased
        if could_be_deep and nesting_depth(function) > DEEPEST_CONSTRUCT:
            what = f"the nesting of control flow in {whose}"
            raise past_limit(what, f"{DEEPEST_CONSTRUCT} levels", _in_function(function))


def _verify_function(module: Module, function: Function) -> None:
    declared = function.signature.members
    if len(declared) != len(function.parameters):
        raise _fault(function, function, f"has {len(function.parameters)} parameters, but its type has {len(declared)}")
    defined = set(function.parameters)
    number_instructions(function)
    for index, parameter in enumerate(function.parameters):
        if parameter.type is not declared[index]:
            raise _fault(parameter, function, "does not have the type that the function's type gives it")
    if function.blocks and function.blocks[0].predecessors:
        raise _fault(function.blocks[0].label, function, "is the entry block, which no branch may target")
    blocks = blocks_in_order(function)
    is_structured = Capability.SHADER in module.capabilities
    for block in blocks:
        _verify_shape(block)
        if is_structured and block.reachable:
            _verify_edges(block)
        instruction = block.first
        while instruction is not None:
            if instruction.opcode != Op.PHI:
                for operand in instruction.operands:
                    if not operand.is_constant:
                        _verify_operand(instruction, operand, block, defined)
            _check_types(instruction, function)
            instruction = instruction.next
    for block in blocks:
        for phi in block.phis():
            if len(phi.operands) != len(block.predecessors):
                raise _fault(phi, function, "does not have one value for each predecessor")
            for index, operand in enumerate(phi.operands):
                _verify_operand(phi, operand, block.predecessors[index], defined)


def _verify_shape(block: Block) -> None:
    function = block.function
    terminator = block.terminator
    merge = block.merge
    if merge is not None:
        target = block.continue_target
        if terminator.opcode != Op.BRANCH_CONDITIONAL and terminator.opcode != (
            Op.SWITCH if target is None else Op.BRANCH
        ):
            raise _fault(terminator, function, "cannot follow this kind of merge instruction")
        if block.reachable and (merge.erased or merge.index <= block.index):
            raise _fault(merge.label, function, "is a merge block that does not come after its construct")
        if block.reachable and target is not None and (target.erased or not block.index <= target.index < merge.index):
            raise _fault(target.label, function, "is a continue target outside its loop")


def _verify_edges(block: Block) -> None:
    inside = block if block.merge is not None else block.construct
    for successor in block.successors:
        cause = ""
        if successor.index <= block.index:
            if successor is not block.loop:
                cause = "which is not the header of its loop, but comes before it"
        elif successor.construct is not None and not contains(successor.construct, block):
            cause = f"which is inside the construct of %{successor.construct.label.id}"
        elif inside is not None and not contains(inside, successor):
            if successor.merge_of is None and successor.continue_of is None:
                cause = f"which is no way out of the construct of %{inside.label.id}"
        if cause:
            raise _fault(block.terminator, block.function, f"leads to %{successor.label.id}, {cause}")


def _verify_operand(user: Instruction, operand: Instruction, at: Block, parameters: set[Instruction]) -> None:
    home = operand.block
    function = at.function
    if operand.erased:
        raise _fault(user, function, f"uses %{operand.id}, which has been removed")
    if home is None:
        if operand.opcode == Op.FUNCTION_PARAMETER and operand not in parameters:
            raise _fault(user, function, f"uses %{operand.id}, a parameter of another function")
        if (operand is operand.type or operand.opcode == Op.FUNCTION) and _takes_only_values(user, operand):
            raise _fault(user, function, f"uses %{operand.id}, a type or a function, as a value")
        is_literal = operand.opcode == Pseudo.LITERAL or operand.opcode == Pseudo.TEXT
        if not (is_core(operand.opcode) or is_literal or is_glsl(operand.opcode)) and user.opcode != Op.EXT_INST:
            raise _fault(user, function, f"uses the debug instruction %{operand.id} as a value")
    elif home.function is not function:
        raise _fault(user, function, f"uses %{operand.id}, which belongs to another function")
    elif operand.opcode == Op.LABEL:
        if not function.frozen:
            raise _fault(user, function, f"uses the block %{operand.id} as a value")
    elif at.reachable and not (home.dominates(at) if user.opcode == Op.PHI else is_available(operand, user)):
        raise _fault(user, function, f"uses %{operand.id}, whose definition does not dominate it")


def _takes_only_values(user: Instruction, operand: Instruction) -> bool:
    if user.opcode == Op.FUNCTION_CALL:
        return operand is not user.operands[0]
    is_plain = takes_only_values(user.opcode) or is_glsl(user.opcode)
    return is_plain and not user.parent.function.frozen


def _check_types(instruction: Instruction, function: Function | None) -> None:
    fault = type_fault(instruction, function)
    if fault:
        raise _fault(instruction, function, fault)
    if instruction.opcode == Op.VARIABLE and function is not None:
        previous = instruction.previous
        is_first = previous is None or previous.opcode == Op.VARIABLE or previous.opcode == Op.UNTYPED_VARIABLE_KHR
        if instruction.block is not function.blocks[0] or not is_first:
            raise _fault(instruction, function, "does not stand at the start of the function's first block")
    elif instruction.opcode == Op.VARIABLE and instruction.type.storage == StorageClass.FUNCTION:
        raise _fault(instruction, function, "has the Function storage class outside any function")


def _in_function(function: Function) -> str:
    return f'in function "{function.name}"' if function.name else f"in function %{function.id}"


def _fault(at: Instruction, function: Function | None, cause: str) -> _BrokenError:
    return _BrokenError(at, function, cause)


def _describe(broken: _BrokenError, word: int | None) -> InvalidModuleError:
    at = broken.at
    subject = opcode_name(at.opcode) if is_core(at.opcode) or is_glsl(at.opcode) else "an internal instruction"
    if at.type is not NO_TYPE or at.opcode == Op.LABEL:
        subject += f" %{at.id}"
    place = [] if word is None else [f"at word {word}"]
    if broken.function is not None:
        place.append(_in_function(broken.function))
    if at.line is not None:
        place.append(f"compiled from {at.line}")
    return InvalidModuleError(f"{subject} {broken.cause}", ", ".join(place), INVALID_ADVICE)
