"""Simplifies access chains, and loads of constant memory."""

from __future__ import annotations

from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Instruction
from pellucid.ir.pointers import indices_of, is_access_chain, root_of
from pellucid.spirv.enums import Decoration, StorageClass
from pellucid.spirv.opcodes import Op


def simplify_access_chain(editor: Editor, chain: Instruction) -> Instruction | None:
    """An equal pointer, or the chain itself if it was rewritten, or None."""
    operands = chain.operands
    base = operands[0]
    if len(operands) == 1 and base.type is chain.type:
        return base
    if is_access_chain(base) or _is_pointer_chain(base):
        is_in_bounds = chain.opcode == Op.IN_BOUNDS_ACCESS_CHAIN
        plain = Op.ACCESS_CHAIN if is_access_chain(base) else Op.PTR_ACCESS_CHAIN
        editor.rewrite(chain, base.opcode if is_in_bounds else plain, base.operands + operands[1:])
        return chain
    for at in range(1, len(operands)):
        # An index counts as signed whatever its type.
        index = operands[at]
        if index.opcode == Op.BITCAST and index.annotations is None and index.operands[0].type.opcode == Op.TYPE_INT:
            editor.set_operand(chain, at, index.operands[0])
            return chain
    return None


def simplify_pointer_chain(editor: Editor, chain: Instruction) -> Instruction | None:
    """Folds the element index of an OpPtrAccessChain into the chain before it."""
    base = chain.operands[0]
    element = chain.operands[1]
    if element.opcode == Op.CONSTANT and element.number == 0:
        editor.rewrite(chain, Op.ACCESS_CHAIN, [base, *chain.operands[2:]])
        return chain
    last = base.operands[-1] if _ends_in_element(base) else None
    if last is None or last.type.width != element.type.width or base.annotations is not None:
        return None
    if last.type.width < 32:
        return None  # The sum could wrap, though the address does not.
    if last.opcode == Op.CONSTANT and element.opcode == Op.CONSTANT:
        total = editor.module.scalar(last.type, last.number + element.number)
    elif base.use_count == 1:
        total = editor.insert(chain, Op.I_ADD, last.type, [last, element])
    else:
        return None
    opcode = Op.ACCESS_CHAIN if is_access_chain(base) else Op.PTR_ACCESS_CHAIN
    editor.rewrite(chain, opcode, [*base.operands[:-1], total, *chain.operands[2:]])
    return chain


def _is_pointer_chain(pointer: Instruction) -> bool:
    return pointer.opcode == Op.PTR_ACCESS_CHAIN or pointer.opcode == Op.IN_BOUNDS_PTR_ACCESS_CHAIN


def _ends_in_element(chain: Instruction) -> bool:
    """Whether the chain's last index steps by the same stride as the chain's own pointer type does."""
    if not is_access_chain(chain) and not _is_pointer_chain(chain):
        return False
    stride = chain.type.decoration(Decoration.ARRAY_STRIDE)
    indices = chain.operands[1 if is_access_chain(chain) else 2 :]
    if not indices:
        return _is_pointer_chain(chain) and chain.operands[0].type.decoration(Decoration.ARRAY_STRIDE) == stride
    reached = chain.operands[0].type.element
    for index in indices[:-1]:
        reached = reached.member(index.number)
    is_array = reached.opcode == Op.TYPE_ARRAY or reached.opcode == Op.TYPE_RUNTIME_ARRAY
    return is_array and reached.decoration(Decoration.ARRAY_STRIDE) == stride


def loaded_constant(editor: Editor, load: Instruction) -> Instruction | None:
    """What a load of read-only memory yields, if an initializer says."""
    pointer = load.operands[0]
    if pointer.type.storage != StorageClass.PRIVATE:
        return None
    root = root_of(pointer)
    if len(root.operands) < 2:
        return None
    value: Instruction | None = root.operands[1]
    for index in indices_of(pointer):
        if value is None or index.opcode != Op.CONSTANT:
            return None
        value = editor.module.constant_member(value, index.number)
    return value if value is not None and value.type is load.type else None
