"""Repeats the use of a resource in each arm of a branch, so that every copy names one fixed resource."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.analysis.merging import can_merge
from pellucid.analysis.resources import holds_handle, is_array, is_bound, is_link, is_resource_struct, links_to
from pellucid.editing.blocks import split_before
from pellucid.editing.edges import add_block, jump, set_merge, terminate
from pellucid.editing.editor import Editor
from pellucid.editing.records import copy_location
from pellucid.hints import Final
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction, Pseudo
from pellucid.ir.pointers import indices_of, is_access_chain, root_of
from pellucid.passes.memory.locals import keep_sampled_images_local
from pellucid.spirv.opcodes import Op

_MOST_CASES: Final = 16383  # SPIR-V's limit for one OpSwitch.


def switch_on_descriptor_indices(editor: Editor, function: Function) -> None:
    """Repeats each use of `descriptors[i]` in a switch that has a case for each i. Out of range, it yields zero.

    Runtime arrays stay, and so does a descriptor that reaches its use through a phi or a return.
    Debug info: each copy has the line of the use, and variables take the merged result.
    """
    switch_on_indices(editor, function, {variable for variable in editor.module.variables() if is_bound(variable)})


def switch_on_indices(editor: Editor, function: Function, roots: set[Instruction]) -> bool:
    """The same for the arrays in any of these variables. Returns whether anything changed."""
    changes = editor.changes
    # Last to first, so that each split of a block moves few instructions.
    work = instructions_of(function)
    while work:
        user = work.pop()
        if is_access_chain(user) and not user.erased:
            _fix_only_element(editor, user, roots)
        links = links_to(user) if is_final_use(user) else []
        for chain in links:
            position, length = _variable_index(chain, roots)
            if length > _MOST_CASES:
                editor.remark(user, "a descriptor keeps its variable index, since no switch fits here", missed=True)
            elif length > 1:
                work.extend(_switch(editor, user, links, chain, position, length))
                break
    if editor.changes != changes:
        keep_sampled_images_local(editor, function)
    return editor.changes != changes


def is_final_use(user: Instruction) -> bool:
    """Whether this does something with the resources that it is given, and a branch can stand in its place."""
    if user.erased or user.next is None or user.opcode == Op.PHI or user.opcode == Pseudo.KEEP:
        return False
    return not is_link(user)


def _variable_index(chain: Instruction, roots: set[Instruction]) -> tuple[int, int]:
    """The first operand that picks a resource and is no constant, and its array's length; zeros without one."""
    if not is_access_chain(chain) or root_of(chain) not in roots:
        return 0, 0
    root = root_of(chain)
    reached = root.type.element
    indices = indices_of(chain)
    for position, index in enumerate(indices, len(chain.operands) - len(indices)):
        is_data = root.block is not None and holds_handle(root.type.element) and not holds_handle(reached)
        if is_data or not (is_array(reached) or is_resource_struct(reached)):
            break
        if position > 0 and not index.is_constant and reached.count > 0:
            return position, reached.count
        reached = reached.member(index.number)
    return 0, 0


def _fix_only_element(editor: Editor, chain: Instruction, roots: set[Instruction]) -> None:
    position, length = _variable_index(chain, roots)
    while length == 1:
        editor.set_operand(chain, position, editor.module.unsigned(0))
        position, length = _variable_index(chain, roots)


def _switch(
    editor: Editor, user: Instruction, links: list[Instruction], chain: Instruction, position: int, length: int
) -> list[Instruction]:
    """Returns the copies, which may hold further variable indices."""
    module = editor.module
    selector = chain.operands[position]
    length = min(length, 1 << (selector.type.width - int(selector.type.signed)))
    arms = open_branch(editor, user, [selector, *[module.scalar(selector.type, at) for at in range(length)]])
    made: list[Instruction] = []
    is_zeroed = is_bound(root_of(chain)) and not holds_handle(user.type)
    results = [module.null(user.type) if is_zeroed else module.undefined(user.type)] if _yields(user) else []
    for element, arm in enumerate(arms[1:]):
        made.extend(repeat(editor, arm.terminator, user, links, {selector: module.scalar(selector.type, element)}))
        results.append(made[-1])
    merge_results(editor, user, links, arms, results)
    return made


def open_branch(editor: Editor, user: Instruction, operands: list[Instruction]) -> list[Block]:
    """Puts an `if`, or a switch with these operands, just before `user`. Returns its arms, which are empty."""
    # What takes effect before `user` has to take effect before its copies, so it stays behind with this.
    marker = editor.insert(user, Op.NOP, NO_TYPE, [])
    loop = user.parent
    exit_block = loop.merge
    if loop.continue_target is not None and exit_block is not None:
        if loop.continue_target is loop:
            set_merge(editor, loop, exit_block, split_before(editor, loop.terminator), loop.control)
        body = split_before(editor, marker)
        ways = body.successors
        if len(set(ways)) > 1 and exit_block not in ways and loop.continue_target not in ways:
            set_merge(editor, body, add_block(editor, loop.function))  # Only a loop's header forks without a merge.
    header = user.parent
    merge = split_before(editor, user)
    editor.discard(marker)
    is_if = operands[0].type.is_bool
    arms = [add_block(editor, header.function) for _ in range(2 if is_if else len(operands))]
    terminate(editor, header, Op.BRANCH_CONDITIONAL if is_if else Op.SWITCH, operands, list(arms))
    set_merge(editor, header, merge)
    for arm in arms:
        jump(editor, arm, merge)
    return arms


def repeat(
    editor: Editor,
    anchor: Instruction,
    user: Instruction,
    links: list[Instruction],
    known: dict[Instruction, Instruction],
) -> list[Instruction]:
    """Copies the links, in which `known` replaces operands, and then the user. The copies have the user's line."""
    made: list[Instruction] = []
    for original in [*links, user]:
        operands = [
            known.get(part, part) if original is not user or holds_handle(part.type) else part
            for part in original.operands
        ]
        if original is not user and original.opcode == Op.SELECT and operands[0].is_number:
            known[original] = operands[2 - operands[0].number]
        else:
            copy = known[original] = editor.insert(anchor, original.opcode, original.type, operands)
            editor.derive(copy, [original])
            copy_location(editor, user, copy)
            made.append(copy)
    return made


def merge_results(
    editor: Editor, user: Instruction, links: list[Instruction], arms: list[Block], results: list[Instruction]
) -> None:
    """Replaces `user` with what its copies yield, and erases the links that only it needed."""
    if not _yields(user):
        editor.discard(user)
    elif can_merge(editor.module, user.type) and not editor.module.is_storage_only(user.type):
        editor.replace(user, editor.add_phi(user.parent, user.type, results))
    else:
        editor.replace(user, store_and_reload(editor, arms, results, user))
    for link in reversed(links):
        if link.use_count == 0:
            editor.erase(link)


def store_and_reload(editor: Editor, ends: list[Block], values: list[Instruction], anchor: Instruction) -> Instruction:
    """Merges values that no phi can: each is stored to a new local at the end of its block, and loaded again."""
    module = editor.module
    wanted = held = values[0].type
    conversion = Op.F_CONVERT if wanted.is_float else Op.S_CONVERT
    if module.is_storage_only(wanted):
        held = module.vector_type(
            module.float_type(32) if wanted.is_float else module.integer_type(32, True), held.count
        )
    local = editor.add_local(anchor.parent.function, held)
    for end, value in zip(ends, values):
        if held is not wanted:
            value = module.null(held) if value.is_constant else editor.insert_at_end(end, conversion, held, [value])
        editor.insert_at_end(end, Op.STORE, NO_TYPE, [local, value])
    loaded = editor.insert(anchor, Op.LOAD, held, [local])
    return loaded if held is wanted else editor.insert(anchor, conversion, wanted, [loaded])


def _yields(user: Instruction) -> bool:
    return user.type is not NO_TYPE and user.type.opcode != Op.TYPE_VOID
