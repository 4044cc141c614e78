"""Keeps the indices of access chains inside the things that they index."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.editing.editor import Editor
from pellucid.errors import UnsupportedError
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction, Type, as_type
from pellucid.ir.pointers import indices_of, is_access_chain, root_of, type_at
from pellucid.spirv.enums import AddressingModel, Capability, Decoration
from pellucid.spirv.grammar import enumerant_name, opcode_name
from pellucid.spirv.opcodes import Glsl, Op

_UNBOUNDED_CAPABILITIES: Final = [
    Capability.VARIABLE_POINTERS, Capability.VARIABLE_POINTERS_STORAGE_BUFFER, Capability.RUNTIME_DESCRIPTOR_ARRAY,
]  # fmt: skip
_UNTYPED_CHAINS: Final = [Op.UNTYPED_ACCESS_CHAIN_KHR, Op.UNTYPED_IN_BOUNDS_ACCESS_CHAIN_KHR]


def clamp_indices(editor: Editor) -> None:
    """Clamps each index of each access chain, read as signed, to the first and last element.

    Requires: a shader with logical addressing, in which every bound can be known. Any other is refused.
    The exception is an untyped runtime array outside a block, such as a descriptor heap, which gets a remark.
    Debug info: the clamps take the line of their access chain, and variables keep the unclamped index.
    """
    module = editor.module
    _check_module(module)
    for function in module.functions:
        # An outer chain comes first, so the lengths below are read through indices that are safe already.
        for chain in instructions_of(function):
            if is_access_chain(chain) or chain.opcode in _UNTYPED_CHAINS:
                if function.frozen:
                    raise _refusal(chain, "a function must stay as it is")
                _clamp_chain(editor, chain)


def _refusal(at: Instruction | None, reason: str) -> UnsupportedError:
    place = "" if at is None or at.line is None else f"compiled from {at.line}"
    advice = "Nothing was written. Enable the device's robustBufferAccess feature for this shader instead."
    return UnsupportedError(f"--graphics-robust-access cannot bound every access: {reason}", place, advice)


def _check_module(module: Module) -> None:
    if module.addressing_model != AddressingModel.LOGICAL:
        raise _refusal(None, f"the addressing model is {enumerant_name('AddressingModel', module.addressing_model)}")
    if Capability.KERNEL in module.capabilities and Capability.SHADER not in module.capabilities:
        raise _refusal(None, "the module is a kernel, not a shader")
    for capability in _UNBOUNDED_CAPABILITIES:
        if capability in module.capabilities:
            raise _refusal(None, f"the module has the capability {enumerant_name('Capability', capability)}")


def _clamp_chain(editor: Editor, chain: Instruction) -> None:
    is_typed = is_access_chain(chain)
    indexed = chain.operands[0].type.element if is_typed else as_type(chain.operands[0])
    for position in range(1 if is_typed else 2, len(chain.operands)):
        index = chain.operands[position]
        if indexed.opcode == Op.TYPE_STRUCT:
            indexed = indexed.members[index.number]
            continue
        if indexed.count > 0:
            clamped = _clamp_to_count(editor, chain, index, indexed.count)
        else:
            length = _length(editor, chain, position, indexed)
            clamped = index if length is None else _clamp_to_length(editor, chain, index, length)
        if index.has(Decoration.NON_UNIFORM) and clamped.block is not None:
            editor.decorate(clamped, Decoration.NON_UNIFORM)
        editor.set_operand(chain, position, clamped)
        indexed = indexed.element


def _largest_signed(integer_type: Type) -> int:
    return (1 << (integer_type.width - 1)) - 1


def _clamp_to_count(editor: Editor, chain: Instruction, index: Instruction, count: int) -> Instruction:
    module = editor.module
    last = min(count - 1, _largest_signed(index.type))
    if index.is_number and 0 <= index.signed_number <= last:
        return index
    if index.is_number:
        return module.scalar(index.type, 0 if index.signed_number < 0 else last)
    if last == 0 or index.opcode == Op.UNDEF:
        return module.scalar(index.type, 0)
    bounds = [module.scalar(index.type, 0), module.scalar(index.type, last)]
    return editor.insert(chain, Glsl.S_CLAMP, index.type, [index, *bounds])


def _clamp_to_length(editor: Editor, chain: Instruction, index: Instruction, length: Instruction) -> Instruction:
    module = editor.module
    common = module.integer_type(max(index.type.width, length.type.width), False)
    if index.type.width < common.width:
        index = editor.insert(chain, Op.S_CONVERT, common, [index])
    if length.type.width < common.width:
        length = editor.insert(chain, Op.U_CONVERT, common, [length])
    one = module.scalar(common, 1)
    # Without the lower bound, the last index of an empty array would wrap around and let every index through.
    count = editor.insert(chain, Glsl.U_CLAMP, common, [length, one, module.scalar(common, _largest_signed(common))])
    last = editor.insert(chain, Op.I_SUB, common, [count, one])
    return editor.insert(chain, Glsl.S_CLAMP, common, [index, module.scalar(common, 0), last])


def _length(editor: Editor, chain: Instruction, position: int, indexed: Type) -> Instruction | None:
    """The number of elements that the index at `position` chooses from, where only the device knows it."""
    module = editor.module
    word = module.integer_type(32, False)
    if indexed.opcode == Op.TYPE_ARRAY or indexed.opcode == Op.TYPE_VECTOR_ID_EXT:
        return indexed.operands[1]
    if indexed.opcode != Op.TYPE_RUNTIME_ARRAY:
        raise _refusal(chain, f"an access chain indexes an {opcode_name(indexed.opcode)}")
    if not is_access_chain(chain):
        if position != 3 or chain.operands[0].opcode != Op.TYPE_STRUCT:
            editor.remark(
                chain, "left an index unclamped: its untyped array has no block to give a length", missed=True
            )
            return None
        member = module.literal(chain.operands[2].number)
        return editor.insert(chain, Op.UNTYPED_ARRAY_LENGTH_KHR, word, [*chain.operands[:2], member])
    block = root_of(chain)
    path = indices_of(chain.operands[0]) + chain.operands[1:position]
    block_type = type_at(block.type.element, path[:-1])
    if not path or block_type.opcode != Op.TYPE_STRUCT:
        raise _refusal(chain, "a runtime array is not a member of a block, so it has no length to ask for")
    if len(path) > 1:
        pointer_type = module.pointer_type(block.type.storage, block_type)
        block = editor.insert(chain, Op.ACCESS_CHAIN, pointer_type, [block, *path[:-1]])
        if any(step.has(Decoration.NON_UNIFORM) for step in [chain, *path]):
            editor.decorate(block, Decoration.NON_UNIFORM)
    return editor.insert(chain, Op.ARRAY_LENGTH, word, [block, module.literal(path[-1].number)])
