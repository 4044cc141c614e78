"""Turns each select of resources into a branch around each of its uses."""

from __future__ import annotations

from pellucid.analysis.effects import DERIVATIVE, OBSERVABLE, effects_of
from pellucid.analysis.flow import instructions_of
from pellucid.analysis.merging import can_merge
from pellucid.analysis.resources import holds_handle, is_link, links_to
from pellucid.analysis.uniformity import Across, Uniformity
from pellucid.editing.edges import empty_block, terminate
from pellucid.editing.editor import Editor
from pellucid.editing.globals import require_capability
from pellucid.hints import Final
from pellucid.ir.nodes import Function, Instruction
from pellucid.passes.interface.branching import is_final_use, merge_results, open_branch, repeat
from pellucid.passes.legalization.offsets import GATHERS
from pellucid.passes.memory.locals import keep_sampled_images_local
from pellucid.spirv.enums import Capability
from pellucid.spirv.kinds import is_interpolation
from pellucid.spirv.opcodes import Op

_FLOAT_ONE: Final = 0x3F800000


def branch_on_selects(editor: Editor, function: Function) -> bool:
    """Repeats each use of a selected resource in both arms of an `if`. Returns whether there was any."""
    module = editor.module
    changes = editor.changes
    work = instructions_of(function)
    divergent = _divergent_conditions(editor, function, work)
    wanted_by: dict[Instruction, Instruction] = {}  # For a copy that whole quads run, which lanes want its result.
    while work:
        user = work.pop()
        links = links_to(user) if is_final_use(user) or (user.opcode == Op.RETURN_VALUE and not user.erased) else []
        conditions = [
            link.operands[0] for link in links if link.opcode == Op.SELECT and not can_merge(module, link.type)
        ]
        if not conditions:
            continue
        condition = conditions[-1]
        if user.opcode == Op.RETURN_VALUE:
            work.extend(_return_in_arms(editor, user, links, condition))
            continue
        results: list[Instruction] = []
        by_quads = condition in divergent and _needs_its_quad(editor, user, links)
        for truth in [True, False] if by_quads else []:
            results.append(_run_in_quads(editor, user, links, condition, truth, wanted_by))
            work.append(results[-1].operands[0])
        arms = open_branch(editor, user, [condition])
        for arm in [] if by_quads else arms:
            results.append(repeat(editor, arm.terminator, user, links, {condition: module.boolean(arm is arms[0])})[-1])
            work.append(results[-1])
            if user in wanted_by:
                wanted_by[results[-1]] = wanted_by[user]
        merge_results(editor, user, links, arms, results)
    if editor.changes != changes:
        keep_sampled_images_local(editor, function)
    return editor.changes != changes


def _divergent_conditions(editor: Editor, function: Function, code: list[Instruction]) -> set[Instruction]:
    """Those of the selects of resources on which a quad may disagree."""
    selects = [select for select in code if select.opcode == Op.SELECT and holds_handle(select.type)]
    if not selects:
        return set()
    uniformity = Uniformity(function, editor.memory)
    return {
        select.operands[0] for select in selects if uniformity.of(select.operands[0], select.parent) == Across.NOTHING
    }


def _return_in_arms(
    editor: Editor, user: Instruction, links: list[Instruction], condition: Instruction
) -> list[Instruction]:
    arms = open_branch(editor, user, [condition])
    for arm in arms:
        known = {condition: editor.module.boolean(arm is arms[0])}
        copy = repeat(editor, arm.terminator, user, links, known)[-1]
        terminate(editor, arm, Op.RETURN_VALUE, list(copy.operands), [])
        editor.discard(copy)
    empty_block(editor, user.parent)
    return [arm.terminator for arm in arms]


def _needs_its_quad(editor: Editor, user: Instruction, links: list[Instruction]) -> bool:
    """Whether it takes derivatives, and lanes can run it for a resource that they have not chosen."""
    if effects_of(user, editor.memory) & (DERIVATIVE | OBSERVABLE) != DERIVATIVE:
        return False
    if user.opcode in GATHERS or is_interpolation(user.opcode):
        return False
    return all([part.block is None or is_link(part) for at in links if at.opcode != Op.SELECT for part in at.operands])


def _run_in_quads(
    editor: Editor,
    user: Instruction,
    links: list[Instruction],
    condition: Instruction,
    truth: bool,
    wanted_by: dict[Instruction, Instruction],
) -> Instruction:
    """Runs a copy in each quad where the condition has this value in any lane. Returns the phi of its result.

    A derivative would be undefined in part of a quad, and a texture that no lane chooses may be unbound.
    """
    module = editor.module
    boolean = module.bool_type()
    wanted = condition if truth else editor.insert(user, Op.LOGICAL_NOT, boolean, [condition])
    if user in wanted_by:
        wanted = editor.insert(user, Op.LOGICAL_AND, boolean, [wanted, wanted_by[user]])
    require_capability(editor, Capability.DERIVATIVE_CONTROL)
    zero = module.null(module.float_type(32))
    in_quad = wanted
    for direction in (Op.DPDX_FINE, Op.DPDY_FINE):
        level = editor.insert(user, Op.SELECT, zero.type, [in_quad, module.scalar(zero.type, _FLOAT_ONE), zero])
        slope = editor.insert(user, direction, zero.type, [level])
        differs = editor.insert(user, Op.F_ORD_NOT_EQUAL, boolean, [slope, zero])
        in_quad = editor.insert(user, Op.LOGICAL_OR, boolean, [in_quad, differs])
    arm = open_branch(editor, user, [in_quad])[0]
    copy = repeat(editor, arm.terminator, user, links, {condition: module.boolean(truth)})[-1]
    wanted_by[copy] = wanted
    return editor.add_phi(user.parent, user.type, [copy, module.undefined(user.type)])
