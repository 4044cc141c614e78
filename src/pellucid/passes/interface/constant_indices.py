"""Replaces a variable index into an array of descriptors with a switch over constant ones."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.editing.blocks import split_before
from pellucid.editing.edges import add_block, jump, set_merge, terminate
from pellucid.editing.editor import Editor
from pellucid.editing.records import copy_location
from pellucid.hints import Final
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction, Pseudo
from pellucid.ir.pointers import indices_of, is_access_chain, root_of
from pellucid.passes.interface.resources import holds_handle, is_bound, is_resource_struct
from pellucid.passes.interface.retyping import is_array
from pellucid.passes.memory.locals import keep_sampled_images_local
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.opcodes import Op

_MOST_CASES: Final = 16383  # SPIR-V's limit for one OpSwitch.
# They lead from a descriptor to its use, and yield the same wherever they are repeated.
_LINKS: Final = {
    Op.ACCESS_CHAIN, Op.IN_BOUNDS_ACCESS_CHAIN, Op.COPY_OBJECT, Op.SAMPLED_IMAGE, Op.IMAGE, Op.IMAGE_TEXEL_POINTER,
    Op.COMPOSITE_EXTRACT, Op.LOAD,
}  # fmt: skip


def switch_on_descriptor_indices(editor: Editor, function: Function) -> None:
    """Repeats each use of `descriptors[i]` in a switch that has a case for each i. Out of range, it yields zero.

    Runtime arrays stay, and so does a descriptor that reaches its use through a phi, a select or a return.
    Debug info: each copy has the line of the use, and variables take the merged result.
    """
    changes = editor.changes
    # Last to first, so that each split of a block moves few instructions.
    work = instructions_of(function)
    while work:
        user = work.pop()
        if user.erased:
            continue
        if is_access_chain(user):
            _fix_only_element(editor, user)
        elif user.next is not None and user.opcode != Op.PHI and user.opcode != Pseudo.KEEP:
            links = _links_to(user)
            chain = next((link for link in links if _variable_index(link)[1] > 1), None)
            if chain is not None and not holds_handle(user.type):
                if _can_switch_at(editor, user) and _variable_index(chain)[1] <= _MOST_CASES:
                    work.extend(_expand(editor, user, links, chain))
                else:
                    editor.remark(user, "a descriptor keeps its variable index, since no switch fits here", missed=True)
    if editor.changes != changes:
        keep_sampled_images_local(editor, function)


def _variable_index(chain: Instruction) -> tuple[int, int]:
    """The first operand that picks a descriptor and is no constant, and its array's length; zeros without one."""
    if not is_access_chain(chain) or not is_bound(root_of(chain)):
        return 0, 0
    reached = root_of(chain).type.element
    indices = indices_of(chain)
    for position, index in enumerate(indices, len(chain.operands) - len(indices)):
        if not is_array(reached) and not is_resource_struct(reached):
            break
        if position > 0 and not index.is_constant and reached.count > 0:
            return position, reached.count
        reached = reached.member(index.number)
    return 0, 0


def _fix_only_element(editor: Editor, chain: Instruction) -> None:
    position, length = _variable_index(chain)
    while length == 1:
        editor.set_operand(chain, position, editor.module.unsigned(0))
        position, length = _variable_index(chain)


def _is_link(value: Instruction) -> bool:
    if value.block is None or value.opcode not in _LINKS:
        return False
    if value.opcode == Op.LOAD and value.operands[0].type.storage != StorageClass.UNIFORM_CONSTANT:
        return False
    return holds_handle(value.type)


def _links_to(user: Instruction) -> list[Instruction]:
    """The pointers and handles that `user` is computed from, each after those that it needs."""
    found: dict[Instruction, None] = {}
    stack = [operand for operand in user.operands if _is_link(operand)]
    while stack:
        missing = [operand for operand in stack[-1].operands if _is_link(operand) and operand not in found]
        if missing:
            stack.extend(missing)
        else:
            found[stack.pop()] = None
    return list(found)


def _can_switch_at(editor: Editor, user: Instruction) -> bool:
    block = user.parent
    if block.continue_target is not None and len(block.successors) > 1:
        # The branch moves out of the loop's header, where only a break or continue needs no merge of its own.
        if block.merge not in block.successors and block.continue_target not in block.successors:
            return False
    return not editor.module.is_storage_only(user.type)


def _expand(editor: Editor, user: Instruction, links: list[Instruction], chain: Instruction) -> list[Instruction]:
    """Returns the copies, which may hold further variable indices."""
    module = editor.module
    position, length = _variable_index(chain)
    selector = chain.operands[position]
    length = min(length, 1 << (selector.type.width - int(selector.type.signed)))
    header, merge = _open_gap(editor, user)
    cases = [add_block(editor, header.function) for _ in range(length + 1)]
    terminate(
        editor, header, Op.SWITCH, [selector, *[module.scalar(selector.type, at) for at in range(length)]], list(cases)
    )
    set_merge(editor, header, merge)
    for case in cases:
        jump(editor, case, merge)
    made: list[Instruction] = []
    results: list[Instruction] = []
    for element, case in enumerate(cases[1:]):
        copies: dict[Instruction, Instruction] = {}
        for original in [*links, user]:
            operands = [copies.get(operand, operand) for operand in original.operands]
            if original is chain:
                operands[position] = module.unsigned(element)
            copy = copies[original] = editor.insert_at_end(case, original.opcode, original.type, operands)
            copy.annotations = original.annotations
            copy_location(editor, user, copy)
            made.append(copy)
        results.append(copies[user])
    if user.type is NO_TYPE or user.type.opcode == Op.TYPE_VOID:
        editor.discard(user)
    else:
        missing = module.undefined(user.type) if user.type.is_pointer else module.null(user.type)
        editor.replace(user, editor.add_phi(merge, user.type, [missing, *results]))
    for link in reversed(links):
        if link.use_count == 0:
            editor.erase(link)
    return made


def _open_gap(editor: Editor, user: Instruction) -> tuple[Block, Block]:
    """Splits the block before `user`. Returns a block that can head a selection, and the one after it."""
    # What takes effect before `user` has to take effect before its copies, so it stays behind with this.
    marker = editor.insert(user, Op.NOP, NO_TYPE, [])
    loop = user.parent
    exit_block = loop.merge
    if loop.continue_target is not None and exit_block is not None:
        if loop.continue_target is loop:
            set_merge(editor, loop, exit_block, split_before(editor, loop.terminator), loop.control)
        split_before(editor, marker)
    header = user.parent
    merge = split_before(editor, user)
    editor.discard(marker)
    return header, merge
