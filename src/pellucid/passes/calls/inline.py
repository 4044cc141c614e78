"""Replaces calls with the bodies of their callees. `inlining.py` decides which."""

from __future__ import annotations

from pellucid.analysis.calls import callee_of
from pellucid.analysis.flow import blocks_in_order
from pellucid.analysis.origins import Origins
from pellucid.debuginfo.wrappers import describe_wrappers
from pellucid.editing.blocks import hoist_variables, splice, split_at_call
from pellucid.editing.cloning import Cloner
from pellucid.editing.edges import jump
from pellucid.editing.editor import Editor
from pellucid.ir.debug import call_line
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction
from pellucid.ir.pointers import is_variable, root_of
from pellucid.spirv.enums import Decoration
from pellucid.spirv.opcodes import Op


class Call:
    def __init__(self, instruction: Instruction, in_continue: bool, depth: int = 0) -> None:
        self.instruction = instruction
        self.in_continue = in_continue
        self.depth = depth  # How many constructs are around it.
        self.line_number = call_line(instruction)  # Inlining the function that holds it may give it a scope.


def calls_in(blocks: list[Block], in_continue: bool, depth: int = 0) -> list[Call]:
    """Needs the blocks' flow to be current, or to have been so in the function that they came from."""
    found: list[Call] = []
    for block in blocks:
        instruction = block.first
        while instruction is not None:
            if instruction.opcode == Op.FUNCTION_CALL:
                continues = in_continue or block.in_continue or block.continue_target is block
                found.append(Call(instruction, continues, depth + block.depth + int(block.continue_target is not None)))
            instruction = instruction.next
    return found


def inline_call(editor: Editor, call: Call, takes_body: bool) -> list[Call]:
    """Returns the calls that came with the body. With `takes_body`, the callee gives it up and is erased.

    Requires: the callee has at most one return, outside any construct.
    Debug info: the body's locations and variables get the call as their inlined-at site.
    """
    instruction = call.instruction
    callee = callee_of(instruction)
    function = instruction.parent.function
    originals = blocks_in_order(callee)
    inner = calls_in(originals, call.in_continue, call.depth)
    describe_wrappers(editor.module, instruction, callee, bool(inner))
    cloner = Cloner(editor, function)
    cloner.as_inlined_at(instruction, call.line_number)
    for index, parameter in enumerate(callee.parameters):
        _pass_on(editor, parameter, instruction.operands[index + 1])
    if takes_body:
        blocks = cloner.adopt(callee)
        for index, parameter in enumerate(callee.parameters):
            editor.replace(parameter, instruction.operands[index + 1])
    else:
        for index, parameter in enumerate(callee.parameters):
            cloner.substitute(parameter, instruction.operands[index + 1])
        blocks = cloner.clone(originals)
        for each in inner:
            each.instruction = cloner.value(each.instruction)
    _take_variables(editor, blocks[0])
    _wire(editor, instruction, blocks)
    if takes_body:
        editor.erase(callee)
    return inner


def _pass_on(editor: Editor, parameter: Instruction, argument: Instruction) -> None:
    """What is known of a parameter holds for the argument that takes its place."""
    if parameter.misses_stores:
        root_of(argument).misses_stores = True
    is_computed = argument.opcode == Op.FUNCTION_PARAMETER or (
        argument.block is not None and argument.opcode != Op.VARIABLE
    )
    if is_computed and parameter.has(Decoration.NON_UNIFORM):
        editor.decorate(argument, Decoration.NON_UNIFORM)
    for kind in (Decoration.VOLATILE, Decoration.COHERENT):
        for origin in Origins(argument, False).steps if parameter.has(kind) else []:
            if (is_variable(origin) or origin.opcode == Op.FUNCTION_PARAMETER) and not origin.has(kind):
                editor.decorate(origin, kind)


def _take_variables(editor: Editor, entry: Block) -> None:
    """An initializer has to apply at each call, so it becomes a store."""
    variable = entry.first
    while variable is not None and is_variable(variable):
        at = 1 if variable.opcode == Op.VARIABLE else 2  # An untyped variable names its data type first.
        if len(variable.operands) > at:
            editor.insert_at_start(entry, Op.STORE, NO_TYPE, [variable, variable.operands[at]])
            editor.rewrite(variable, variable.opcode, variable.operands[:at])
        variable = variable.next
    hoist_variables(editor, entry)


def _wire(editor: Editor, call: Instruction, blocks: list[Block]) -> None:
    last: Block | None = None
    for block in blocks:
        if block.returns:
            last = block
    result = last.terminator.operands[0] if last is not None and last.terminator.operands else None
    if len(blocks) == 1 and last is not None:
        splice(editor, last, call)
    else:
        tail = split_at_call(editor, call, blocks[0])
        if last is not None:
            jump(editor, last, tail)
    if call.type.opcode == Op.TYPE_VOID:
        editor.discard(call)
    else:
        editor.replace(call, result or editor.module.undefined(call.type))


def can_end_invocation(function: Function) -> bool:
    """A continue construct must always reach its back edge, so such a function cannot be inlined into one."""
    return any(block.reachable and not block.successors and not block.returns for block in blocks_in_order(function))
