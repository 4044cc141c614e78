"""Questions and edits that the passes on descriptors share."""

from __future__ import annotations

from pellucid.analysis.resources import binding_of, is_bound
from pellucid.editing.editor import Editor
from pellucid.editing.globals import set_interface
from pellucid.editing.variables import replace_by_members
from pellucid.errors import UnsupportedError, UsageError
from pellucid.ir.nodes import Annotation, Instruction
from pellucid.ir.pointers import is_access_chain
from pellucid.spirv.opcodes import Op
from pellucid.spirv.roles import opcode_name


def parse_pair(text: str, flag: str, form: str) -> tuple[int, int]:
    """Two 32-bit numbers with a colon between them."""
    try:
        first, second = [int(part, 16 if part[:2].lower() == "0x" else 10) for part in text.split(":")]
    except ValueError:
        first = second = -1
    if not (0 <= first <= 0xFFFFFFFF and 0 <= second <= 0xFFFFFFFF):
        raise UsageError(f"--{flag} takes {form}, such as 0:1, not `{text}`")
    return first, second


def refusal(action: str, variable: Instruction, reason: str, at: Instruction | None = None) -> UnsupportedError:
    subject = f"`{variable.name}`" if variable.name else f"%{variable.id}"
    if is_bound(variable):
        descriptor_set, binding = binding_of(variable)
        subject += f" at set {descriptor_set}, binding {binding}"
    return UnsupportedError(
        f"cannot {action} {subject}: {reason}",
        "" if at is None or at.line is None else f"compiled from {at.line}",
        "Nothing was written."
        + (
            ""
            if at is None
            else " Running --legalize-hlsl first inlines calls and makes indices constant where it can."
        ),
    )


def editable_users(pointer: Instruction, action: str, variable: Instruction) -> list[Instruction]:
    users = list(dict.fromkeys(pointer.users()))
    for user in users:
        if user.parent.function.frozen:
            raise refusal(action, variable, "a function that must stay as it is uses it")
    return users


def reduce_to_chains(editor: Editor, pointer: Instruction, action: str, variable: Instruction) -> list[Instruction]:
    """Leaves a pointer to an aggregate with no users but access chains that have an index, and returns those.

    `action` and `variable` word the refusal, if there is a use that needs the aggregate in one piece.
    """
    chains: list[Instruction] = []
    work = editable_users(pointer, action, variable)
    work.reverse()
    while work:
        user = work.pop()
        if is_access_chain(user) and len(user.operands) > 1:
            chains.append(user)
        elif is_access_chain(user) or user.opcode == Op.COPY_OBJECT:
            work.extend(editable_users(user, action, variable))
            editor.replace(user, pointer)
        elif user.opcode == Op.LOAD and user.type.count >= 0:
            chains.extend(load_by_member(editor, user))
        else:
            raise refusal(action, variable, f"an {opcode_name(user.opcode)} uses it as a whole", user)
    return chains


def load_by_member(editor: Editor, load: Instruction) -> list[Instruction]:
    """Replaces the load of an aggregate with loads of the members that are used. Returns their access chains."""
    module = editor.module
    pointer = load.operands[0]
    users = list(load.users())
    is_picked_from = all(user.opcode == Op.COMPOSITE_EXTRACT for user in users)
    wanted = sorted({user.operands[1].number for user in users}) if is_picked_from else list(range(load.type.count))
    members: dict[int, Instruction] = {}
    for index in wanted:
        member_type = load.type.member(index)
        member_pointer = module.pointer_type(pointer.type.storage, member_type)
        chain = editor.insert(load, Op.ACCESS_CHAIN, member_pointer, [pointer, module.unsigned(index)])
        members[index] = editor.insert(load, Op.LOAD, member_type, [chain, *load.operands[1:]])
        editor.derive(members[index], [load])
        if is_access_chain(pointer):
            editor.derive(chain, [pointer])
    if is_picked_from:
        for user in users:
            member = members[user.operands[1].number]
            if len(user.operands) == 2:
                editor.replace(user, member)
            else:
                editor.rewrite(user, Op.COMPOSITE_EXTRACT, [member, *user.operands[2:]])
        replace_by_members(editor, load, members)
    else:
        editor.rewrite(load, Op.COMPOSITE_CONSTRUCT, list(members.values()))
    return [member.operands[0] for member in members.values()]


def pass_on_mentions(editor: Editor, heirs: dict[Instruction, list[Instruction]]) -> None:
    """Lists the heirs of erased variables in interfaces. A decoration that names one follows only a sole heir."""
    for entry in editor.module.entry_points:
        set_interface(editor, entry, [heir for listed in entry.interface for heir in heirs.get(listed, [listed])])
    for variable in editor.module.variables():
        kept: list[Annotation] = []
        for old in variable.annotations or []:
            choices = [heirs.get(operand, [operand]) for operand in old.operands]
            if all(len(choice) == 1 for choice in choices):
                kept.append(Annotation(old.kind, [choice[0] for choice in choices], old.member, old.opcode))
        editor.set_decorations(variable, kept)
