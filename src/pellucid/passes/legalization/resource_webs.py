"""Sees through the locals that carry one descriptor across joins, where no phi may have a resource's type."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction
from pellucid.passes.legalization.descriptors import descriptor_of, fetch_like
from pellucid.spirv.opcodes import Op


def forward_only_resources(editor: Editor, function: Function, holders: list[Instruction]) -> bool:
    """Fetches the descriptor anew at each load of a holder that no other descriptor can reach.

    A path that assigns nothing may as well yield that one. An index that is no constant is kept in a local of its
    own, since it may be computed on only some paths, or again in a loop. Returns whether anything changed.
    """
    changes = editor.changes
    plain = {variable for variable in holders if len(variable.operands) == 1 and _is_plain(variable)}
    for web in _Webs(function, plain).groups():
        members = set(web)
        values = [store.operands[1] for store in web if store.opcode == Op.STORE]
        sources = [value for value in values if not value.is_constant and value not in members]
        descriptor = descriptor_of(sources[0]) if sources else []
        if descriptor and all(descriptor_of(source) == descriptor for source in sources):
            _forward(editor, function, web, sources[0])
    return editor.changes != changes


def _is_plain(variable: Instruction) -> bool:
    """Unlike promotion, this accepts an image of another format than the variable's."""
    return all(
        user.opcode == Op.LOAD or (user.opcode == Op.STORE and user.operands[1] is not variable)
        for user in variable.users()
    )


def _forward(editor: Editor, function: Function, web: list[Instruction], model: Instruction) -> None:
    descriptor = descriptor_of(model)
    open_positions = [at for at, index in enumerate(descriptor) if at and not index.is_constant]
    slots = {
        variable: {at: editor.add_local(function, descriptor[at].type) for at in open_positions}
        for variable in dict.fromkeys([access.operands[0] for access in web])
    }
    for load in [access for access in web if access.opcode == Op.LOAD]:
        operands = list(descriptor)
        for at, slot in slots[load.operands[0]].items():
            operands[at] = editor.insert(load, Op.LOAD, slot.type.element, [slot])
        editor.replace(load, fetch_like(editor, load, model, operands))
    for store in [access for access in web if access.opcode == Op.STORE]:
        stored = descriptor_of(store.operands[1])
        for at, slot in slots[store.operands[0]].items() if stored else []:
            editor.insert(store, Op.STORE, NO_TYPE, [slot, stored[at]])
        editor.erase(store)


class _Webs:
    """Joins each load of the variables with the stores that it may see, and each store with the load that it copies."""

    def __init__(self, function: Function, variables: set[Instruction]) -> None:
        self._leaders: dict[Instruction, Instruction] = {}
        last_stores: dict[tuple[Instruction, Block], Instruction] = {}
        exposed: list[tuple[Instruction, Block]] = []
        for block in blocks_in_order(function):
            for access in block.instructions():
                if (access.opcode != Op.LOAD and access.opcode != Op.STORE) or access.operands[0] not in variables:
                    continue
                self._leaders[access] = access
                place = (access.operands[0], block)
                if access.opcode == Op.STORE:
                    last_stores[place] = access
                    if access.operands[1] in self._leaders:
                        self._join(access, access.operands[1])
                elif place in last_stores:
                    self._join(access, last_stores[place])
                else:
                    exposed.append((access, block))
        readers: dict[tuple[Instruction, Block], Instruction] = {}  # A load that sees what the block starts with.
        while exposed:
            load, block = exposed.pop()
            variable = load.operands[0]
            if (variable, block) in readers:
                self._join(load, readers[variable, block])
                continue
            readers[variable, block] = load
            for source in block.predecessors:
                if (variable, source) in last_stores:
                    self._join(load, last_stores[variable, source])
                else:
                    exposed.append((load, source))

    def groups(self) -> list[list[Instruction]]:
        found: dict[Instruction, list[Instruction]] = {}
        for access in self._leaders:
            found.setdefault(self._leader_of(access), []).append(access)
        return [web for web in found.values() if any(access.opcode == Op.LOAD for access in web)]

    def _leader_of(self, access: Instruction) -> Instruction:
        leaders = self._leaders
        while leaders[access] is not access:
            leaders[access] = leaders[leaders[access]]
            access = leaders[access]
        return access

    def _join(self, first: Instruction, second: Instruction) -> None:
        self._leaders[self._leader_of(first)] = self._leader_of(second)
