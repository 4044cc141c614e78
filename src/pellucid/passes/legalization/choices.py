"""Resolves resources that are chosen at run time.

No phi may have a resource's type. So a local that holds one gives way to integers: which of the stored resources it
holds, and the indices of that one. Each load becomes selects among those resources, for `selects` to take on.
"""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order, instructions_of
from pellucid.analysis.merging import can_merge, is_holder
from pellucid.analysis.resources import holds_handle, is_link, links_to
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction
from pellucid.ir.pointers import accesses_of, indices_of, type_at
from pellucid.passes.interface.branching import store_and_reload
from pellucid.passes.legalization.selects import branch_on_selects
from pellucid.passes.memory.locals import locals_of
from pellucid.passes.memory.promote import promote
from pellucid.spirv.opcodes import Op


def resolve_choices(editor: Editor) -> None:
    """For a legal shader, in which passes have sent a returned resource through a local. Nothing else is optimized."""
    for function in editor.module.bodies():
        others = {local for local in locals_of(function) if not is_holder(editor.module, local.type)}
        while forward_resources(editor, function, [at for at in locals_of(function) if at not in others], True):
            promote(editor, function, [local for local in locals_of(function) if local not in others])
            branch_on_selects(editor, function)
            for link in reversed(instructions_of(function)):
                if link.use_count == 0 and is_link(link):
                    editor.erase(link)


def demote_phis(editor: Editor, function: Function) -> None:
    """Sends the resources that a phi merges through a local instead."""
    for block in blocks_in_order(function):
        for phi in block.phis():
            if not can_merge(editor.module, phi.type):
                editor.replace(phi, store_and_reload(editor, block.predecessors, list(phi.operands), block.body_start))


def select_among_elements(editor: Editor, holders: list[Instruction]) -> bool:
    """Replaces each load of resources at a variable index with selects among the elements. Says if there was any."""
    changes = editor.changes
    for variable in holders:
        for load in accesses_of(variable):
            indices = indices_of(load.operands[0]) if load.opcode == Op.LOAD and holds_handle(load.type) else []
            at = next(iter([at for at, index in enumerate(indices) if not index.is_constant]), -1)
            elements: list[Instruction] = []
            for number in range(type_at(variable.type.element, indices[:at]).count if at >= 0 else 0):
                path = [variable, *indices[:at], editor.module.unsigned(number), *indices[at + 1 :]]
                chain = editor.insert(load, Op.ACCESS_CHAIN, load.operands[0].type, path)
                elements.append(editor.insert(load, Op.LOAD, load.type, [chain]))
            if elements:
                editor.replace(load, _select_among(editor, load, indices[at], elements))
    return editor.changes != changes


def _select_among(
    editor: Editor, anchor: Instruction, number: Instruction, choices: list[Instruction], start: int = 0
) -> Instruction:
    """A balanced tree, so that the branches which it becomes nest only a few deep."""
    half = len(choices) // 2
    if half == 0:
        return choices[0]
    limit = editor.module.scalar(number.type, start + half)
    is_early = editor.insert(anchor, Op.U_LESS_THAN, editor.module.bool_type(), [number, limit])
    early = _select_among(editor, anchor, number, choices[:half], start)
    late = _select_among(editor, anchor, number, choices[half:], start + half)
    return editor.insert(anchor, Op.SELECT, early.type, [is_early, early, late])


def forward_resources(editor: Editor, function: Function, holders: list[Instruction], may_choose: bool) -> bool:
    """Makes the resource anew at each load of a holder. Returns whether anything changed.

    Unless it `may_choose`, only where a single resource can reach the load. A path that assigns nothing yields any.
    """
    changes = editor.changes
    for web in _Webs(function, {variable for variable in holders if _is_plain(variable)}).groups():
        members = set(web)
        stored = [store.operands[1] for store in web if store.opcode == Op.STORE and store.operands[1] not in members]
        sources = {value: _Source(value) for value in stored if not value.is_constant}
        kinds = {source.key: source for source in sources.values()}
        if kinds and (may_choose or len(kinds) == 1) and all([source.is_traced for source in kinds.values()]):
            _Forwarding(editor, function, list(kinds.values())).run(web, sources)
    return editor.changes != changes


def _is_plain(variable: Instruction) -> bool:
    """Unlike promotion, this accepts an image of another format than the variable's."""
    return (len(variable.operands) == 1 or variable.operands[1].is_constant) and all(
        user.opcode == Op.LOAD or (user.opcode == Op.STORE and user.operands[1] is not variable)
        for user in variable.users()
    )


class _Source:
    """How a stored resource is made from variables and from `inputs`, the indices and conditions that are computed."""

    def __init__(self, value: Instruction) -> None:
        self.value = value
        self.links = [*links_to(value), value] if is_link(value) else []
        places = {link: place for place, link in enumerate(self.links)}
        parts = [part for link in self.links for part in link.operands] or [value]
        self.key: tuple[object, ...] = (*[link.opcode for link in self.links], *[places.get(at, at) for at in parts])
        self.inputs = [
            part for part in parts if part.block is not None and part not in places and part.opcode != Op.VARIABLE
        ]
        self.is_traced = not any([holds_handle(part.type) for part in self.inputs])


class _Forwarding:
    """Each holder has a local for the number of its source, and one for each input, which a loop may compute again."""

    def __init__(self, editor: Editor, function: Function, kinds: list[_Source]) -> None:
        self.editor = editor
        self.function = function
        self.kinds = kinds
        self.tag = editor.module.unsigned(0)  # Stands for the number among the fields.
        self.fields = list(dict.fromkeys([self.tag, *[part for kind in kinds for part in kind.inputs]]))
        self.slots: dict[tuple[Instruction, Instruction], Instruction] = {}

    def run(self, web: list[Instruction], sources: dict[Instruction, _Source]) -> None:
        editor = self.editor
        numbers = {kind.key: number for number, kind in enumerate(self.kinds)}
        loads = [access for access in web if access.opcode == Op.LOAD]
        held = {
            load: {field: editor.insert(load, Op.LOAD, field.type, [self._slot(load, field)]) for field in self.fields}
            for load in loads
        }
        for store in [access for access in web if access.opcode == Op.STORE]:
            values = held.get(store.operands[1], {})
            source = sources.get(store.operands[1])
            if source is not None:
                values = {part: part for part in source.inputs}
                values[self.tag] = editor.module.unsigned(numbers[source.key])
            for field, value in values.items():
                editor.insert(store, Op.STORE, NO_TYPE, [self._slot(store, field), value])
            editor.erase(store)
        for load in loads:
            choices = [self._remake(kind, load, held[load]) for kind in self.kinds]
            editor.replace(load, _select_among(editor, load, held[load][self.tag], choices))

    def _slot(self, access: Instruction, field: Instruction) -> Instruction:
        place = (access.operands[0], field)
        if place not in self.slots:
            self.slots[place] = self.editor.add_local(self.function, field.type)
        return self.slots[place]

    def _remake(self, source: _Source, load: Instruction, held: dict[Instruction, Instruction]) -> Instruction:
        editor = self.editor
        known = {part: held[part] for part in source.inputs}
        for link in source.links:
            known[link] = editor.insert(load, link.opcode, link.type, [known.get(part, part) for part in link.operands])
            editor.derive(known[link], [link])
        return known.get(source.value, source.value)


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
