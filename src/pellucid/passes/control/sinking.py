"""Moves loads and access chains down to where they are used."""

from __future__ import annotations

from pellucid.analysis.effects import is_volatile
from pellucid.analysis.flow import instructions_of
from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import Block, Instruction
from pellucid.ir.pointers import accesses_of, is_access_chain, root_of
from pellucid.spirv.enums import Decoration, MemorySemantics, StorageClass
from pellucid.spirv.layout import instruction_class
from pellucid.spirv.opcodes import Op

_READ_ONLY: Final = [StorageClass.INPUT, StorageClass.PUSH_CONSTANT, StorageClass.UNIFORM_CONSTANT]
_BUFFERS: Final = [StorageClass.UNIFORM, StorageClass.STORAGE_BUFFER]
_ORDERS: Final = 0x1E  # Acquire, Release, AcquireRelease and SequentiallyConsistent
_LONGEST_CLIMB: Final = 256  # Up the dominator tree, for one instruction. It keeps the pass linear.


def sink_loads(editor: Editor) -> None:
    """Moves access chains, and loads of memory that cannot change, to the last block that dominates their uses.

    Nothing moves into or out of a loop, so nothing runs more often than it did.
    Debug info: a moved instruction loses its line, and its variable is unavailable until it runs.
    """
    stable = _stable_variables(editor.module)
    for function in editor.module.bodies():
        # Users go first, so that what they use can follow them.
        for instruction in reversed(instructions_of(function)):
            is_stable_load = (
                instruction.opcode == Op.LOAD
                and root_of(instruction.operands[0]) in stable
                and not is_volatile(instruction)
            )
            if is_stable_load or is_access_chain(instruction):
                target = _destination(instruction)
                if target is not None and target is not instruction.block:
                    editor.move(instruction, target.body_start)


def _destination(instruction: Instruction) -> Block | None:
    home = instruction.parent
    uses: list[Block] = []
    for user in instruction.users():
        if user.opcode == Op.PHI:
            sources = user.parent.predecessors
            uses.extend([sources[index] for index, value in enumerate(user.operands) if value is instruction])
        else:
            uses.append(user.parent)
    if not uses or not all(block.reachable for block in uses):
        return None
    first = min([block.tree_start for block in uses])
    last = max([block.tree_start for block in uses])
    target: Block | None = uses[0]
    for _ in range(_LONGEST_CLIMB):
        if target is None or target is home:
            break
        runs_no_more_often = target.loop is home.loop and (target.loop is not None or not target.in_cycle)
        if runs_no_more_often and target.tree_start <= first and last < target.tree_end:
            return target
        target = target.dominator
    return None


def _stable_variables(module: Module) -> set[Instruction]:
    """Those whose loads give the same value wherever they stand."""
    variables = module.variables()
    stable = {variable for variable in variables if variable.type.storage in _READ_ONLY}
    code = [instruction for function in module.functions for instruction in instructions_of(function)]
    is_quiet = not module.has_unknown_words and not any(_orders_buffers(instruction) for instruction in code)
    written = _written_bindings(variables)
    for variable in variables:
        if variable.type.storage not in _BUFFERS or _binding_of(variable) in written:
            continue
        block = variable.type.element
        while block.opcode == Op.TYPE_ARRAY or block.opcode == Op.TYPE_RUNTIME_ARRAY:
            block = block.element
        is_uniform = variable.type.storage == StorageClass.UNIFORM and not block.has(Decoration.BUFFER_BLOCK)
        if (is_uniform or (is_quiet and not variable.has(Decoration.ALIASED))) and _is_only_read(variable):
            stable.add(variable)
    return stable


def _written_bindings(variables: list[Instruction]) -> set[tuple[int, int]]:
    """Blocks that share a binding are views of one buffer."""
    return {_binding_of(each) for each in variables if each.type.storage in _BUFFERS and not _is_only_read(each)}


def _binding_of(variable: Instruction) -> tuple[int, int]:
    return variable.decoration(Decoration.DESCRIPTOR_SET), variable.decoration(Decoration.BINDING)


def _is_only_read(variable: Instruction) -> bool:
    return all(access.opcode == Op.LOAD or access.opcode == Op.ARRAY_LENGTH for access in accesses_of(variable))


def _orders_buffers(instruction: Instruction) -> bool:
    """Whether it can order this invocation's loads against another's stores to a buffer."""
    opcode = instruction.opcode
    kind = instruction_class(opcode) if opcode >= Op.CONTROL_BARRIER else ""
    if kind == "Atomic":
        semantics = instruction.operands[2]
    elif opcode == Op.CONTROL_BARRIER or opcode == Op.MEMORY_BARRIER:
        semantics = instruction.operands[-1]
    else:
        return kind == "Barrier" or opcode == Op.END_INVOCATION_INTERLOCK_EXT
    bits = semantics.number
    return not semantics.is_number or bool(bits & MemorySemantics.UNIFORM_MEMORY and bits & _ORDERS)
