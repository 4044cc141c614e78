"""If-conversion: a short `if` without effects becomes selects."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order
from pellucid.analysis.motion import Sure
from pellucid.analysis.uniformity import Across, uniformity_anywhere
from pellucid.editing.blocks import join_successor
from pellucid.editing.edges import jump, remove_blocks
from pellucid.editing.editor import Editor
from pellucid.editing.records import forget_assignments
from pellucid.hints import Final
from pellucid.ir.module import VERSION_1_4
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.spirv.enums import SelectionControl, StorageClass
from pellucid.spirv.kinds import rearranges
from pellucid.spirv.opcodes import Op

# In instructions: those of both arms, and the selects.
_BUDGET: Final = 3
_GENEROUS_BUDGET: Final = 16


def convert_short_ifs(editor: Editor, function: Function) -> None:
    """Converts where running both arms costs about as much as the branch.

    Debug info: speculated instructions lose their lines. What an arm assigns takes the select, or becomes unavailable.
    """
    _convert_all(editor, function, _GENEROUS_BUDGET if editor.options.prefers_size else _BUDGET, False)


def convert_ifs(editor: Editor, function: Function) -> None:
    """Also converts the phis of an `if` that has to stay, when both of their values are at hand before it."""
    _convert_all(editor, function, _GENEROUS_BUDGET, True)


def _convert_all(editor: Editor, function: Function, budget: int, converts_phis: bool) -> None:
    for header in reversed(list(blocks_in_order(function))):
        merge = header.merge
        if merge is None or header.continue_target is not None or header.terminator.opcode != Op.BRANCH_CONDITIONAL:
            continue
        if (
            not header.reachable
            or header.successors[0] is header.successors[1]  # Then the condition does not tell the ways in apart.
            or len(merge.predecessors) != 2
            or header.control[0].number & SelectionControl.DONT_FLATTEN
        ):
            continue
        is_marked = header.control[0].number & SelectionControl.FLATTEN
        is_cheap = _cost(editor, header, merge) <= (4 * _GENEROUS_BUDGET if is_marked else budget)
        if is_cheap and (is_marked or budget > _BUDGET or not _skips_work_for_all(editor, header, merge)):
            _flatten(editor, header, merge)
        elif converts_phis:
            _convert_phis(editor, header, merge)


def _skips_work_for_all(editor: Editor, header: Block, merge: Block) -> bool:
    """Where the lanes agree, a branch costs next to nothing, and only one arm's work is done in each of them."""
    memory = editor.memory
    if uniformity_anywhere(header.terminator.operands[0], memory) == Across.NOTHING:
        return False
    work = [each for arm in header.successors if arm is not merge for each in arm.instructions()[:-1]]
    costly = [each for each in work if not each.type.is_bool and not rearranges(each.opcode)]
    return any([uniformity_anywhere(each, memory) == Across.NOTHING for each in costly])


def _cost(editor: Editor, header: Block, merge: Block) -> int:
    too_much = 1 << 20
    cost = 0
    is_free_to_read = all([phi.type.is_bool for phi in merge.phis()])  # The second half of `a && b`.
    for arm in header.successors:
        if arm is merge:
            continue
        if (
            len(arm.predecessors) != 1
            or len(arm.successors) != 1
            or arm.successors[0] is not merge
            or arm.merge is not None
        ):
            return too_much
        instruction = arm.first
        while instruction is not None and instruction.next is not None:
            is_bulky = instruction.opcode == Op.LOAD and instruction.type.is_aggregate
            # Nothing in an arm that can be flattened writes memory.
            if is_bulky or cost > 4 * _GENEROUS_BUDGET or not editor.motion.allows(instruction, Sure.MEMORY, merge):
                return too_much
            cost += 0 if is_free_to_read and _reads_push_constant(instruction) else 1
            instruction = instruction.next
    needs_splat = False
    for phi in merge.phis():
        if not _can_select(editor, phi):
            return too_much
        cost += 1
        needs_splat = needs_splat or (phi.type.is_vector and editor.module.version < VERSION_1_4)
    return cost + int(needs_splat)


def _reads_push_constant(instruction: Instruction) -> bool:
    """Drivers have them in registers from the start."""
    pointer = instruction.operands[0] if instruction.opcode == Op.LOAD else instruction
    return pointer.type.storage == StorageClass.PUSH_CONSTANT


def _can_select(editor: Editor, phi: Instruction) -> bool:
    if phi.type.is_scalar or phi.type.is_vector:
        return True
    return editor.module.version >= VERSION_1_4 and phi.type.opcode == Op.TYPE_MATRIX


def _flatten(editor: Editor, header: Block, merge: Block) -> None:
    arms = [arm for arm in header.successors if arm is not merge]
    forget_assignments(editor, arms, merge.body_start)
    for arm in arms:
        for instruction in arm.instructions()[:-1]:
            editor.move(instruction, header.terminator, Sure.MEMORY, merge)
    true_edge = merge.predecessor_index(header if header.successors[0] is merge else header.successors[0])
    _select(editor, header, merge.phis(), true_edge)
    jump(editor, header, merge)
    remove_blocks(editor, arms)
    # Joining now lets the `if` around this one see a single block. A long one would be moved once for each `if`.
    if merge.continue_of is None and _is_short(merge):
        join_successor(editor, header)


def _is_short(block: Block) -> bool:
    instruction = block.first
    for _ in range(4 * _GENEROUS_BUDGET):
        instruction = None if instruction is None else instruction.next
    return instruction is None


def _convert_phis(editor: Editor, header: Block, merge: Block) -> None:
    for edge in range(2):
        taken = header.successors[0]
        other = header.successors[1]
        source = merge.predecessors[edge]
        if _is_only_way(header, taken, source) and _is_only_way(header, other, merge.predecessors[1 - edge]):
            phis = [
                phi
                for phi in merge.phis()
                if _can_select(editor, phi)
                and all(value.block is None or value.block.dominates(header) for value in phi.operands)
            ]
            _select(editor, header, phis, edge)
            return


def _is_only_way(header: Block, arm: Block, last: Block) -> bool:
    if arm is header.merge:
        return last is header
    return len(arm.predecessors) == 1 and arm.dominates(last)


def _select(editor: Editor, header: Block, phis: list[Instruction], true_edge: int) -> None:
    module = editor.module
    condition = header.terminator.operands[0]
    splats: dict[int, Instruction] = {}
    for phi in phis:
        chooser = condition
        if phi.type.is_vector and module.version < VERSION_1_4:
            count = phi.type.count
            if count not in splats:
                lanes = module.vector_type(condition.type, count)
                splats[count] = editor.insert(header.terminator, Op.COMPOSITE_CONSTRUCT, lanes, [condition] * count)
            chooser = splats[count]
        # Where the branch stood, so that the `if` keeps its stop.
        select = editor.insert(
            header.terminator, Op.SELECT, phi.type, [chooser, phi.operands[true_edge], phi.operands[1 - true_edge]]
        )
        editor.replace(phi, editor.derive(select, [phi]))
