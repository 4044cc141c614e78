"""SSA construction: local variables become values."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order
from pellucid.analysis.frontiers import Frontiers, common_dominator, dominator_preorder
from pellucid.analysis.merging import can_merge, is_variable_pointer
from pellucid.editing.editor import Editor
from pellucid.ir.module import Module
from pellucid.ir.nodes import Block, Function, Instruction, Type
from pellucid.passes.memory.locals import (
    drop_copies,
    keep_sampled_images_local,
    locals_of,
)
from pellucid.spirv.opcodes import Op


def promote_variables(editor: Editor, function: Function) -> None:
    """Replaces each local variable that is only loaded and stored whole with the values stored.

    Debug info: each store leaves a record, and so does each phi.
    """
    while promote(
        editor, function, [variable for variable in locals_of(function) if is_only_moved_whole(editor, variable)]
    ):
        pass


def is_only_moved_whole(editor: Editor, variable: Instruction) -> bool:
    drop_copies(editor, variable)
    for user in variable.users():
        if user.opcode == Op.STORE:
            if user.operands[1] is variable or user.operands[1].type is not variable.type.element:
                return False
        elif user.opcode != Op.LOAD:
            return False
        if editor.memory.is_volatile(user):
            return False
    return True


def promote(editor: Editor, function: Function, variables: list[Instruction]) -> bool:
    """Returns whether a variable held a pointer, whose target may have become promotable in turn."""
    if not variables:
        return False
    promotion = _Promotion(editor, function, variables)
    promotion.survey()
    promotion.place_phis()
    promotion.rename()
    promotion.tidy_phis()
    promoted = [local.variable for local in promotion.all_locals if local.variable.erased]
    if any(variable.type.element.opcode == Op.TYPE_SAMPLED_IMAGE for variable in promoted):
        keep_sampled_images_local(editor, function)
    return any(variable.type.element.is_pointer for variable in promoted)


def _unassigned(module: Module, value_type: Type) -> Instruction:
    """A variable pointer may be null, but no access may go through an OpUndef."""
    return module.null(value_type) if is_variable_pointer(module, value_type) else module.undefined(value_type)


class _Local:
    def __init__(self, variable: Instruction, value: Instruction) -> None:
        self.variable = variable
        self.value = value  # At the place that renaming has reached.
        self.stores: list[Block] = []
        self.exposed: list[Block] = []  # Where it is loaded before any store of the same block.
        self.region: Block | None = None  # The nearest block that dominates all accesses.
        self.last_block: Block | None = None


class _Promotion:
    def __init__(self, editor: Editor, function: Function, variables: list[Instruction]) -> None:
        self.editor = editor
        self.function = function
        self.locals: dict[Instruction, _Local] = {}  # By variable, while it is still to be promoted.
        self.phis: dict[Instruction, _Local] = {}
        self.phis_by_block: list[list[Instruction]] = [[] for _ in blocks_in_order(function)]
        for variable in variables:
            operands = variable.operands
            initial = operands[1] if len(operands) > 1 else _unassigned(editor.module, variable.type.element)
            self.locals[variable] = _Local(variable, initial)
        self.all_locals = list(self.locals.values())

    def survey(self) -> None:
        if len(self.function.blocks) == 1:
            return
        for local in self.all_locals:
            if len(local.variable.operands) > 1:
                self._note(local, self.function.blocks[0], True)
        for block in self.function.blocks:
            instruction = block.first if block.reachable else None
            while instruction is not None:
                accessed = self._accessed_by(instruction)
                if accessed is not None:
                    self._note(accessed, block, instruction.opcode == Op.STORE)
                instruction = instruction.next

    def _accessed_by(self, instruction: Instruction) -> _Local | None:
        is_access = instruction.opcode == Op.LOAD or instruction.opcode == Op.STORE
        return self.locals.get(instruction.operands[0]) if is_access else None

    def _note(self, local: _Local, block: Block, stores: bool) -> None:
        if local.last_block is not block:
            local.last_block = block
            local.region = block if local.region is None else common_dominator(local.region, block)
            if not stores:
                local.exposed.append(block)
        if stores and (not local.stores or local.stores[-1] is not block):
            local.stores.append(block)

    def place_phis(self) -> None:
        keeps_values = self.editor.options.keeps_values
        frontiers: Frontiers | None = None
        for local in self.all_locals:
            region = local.region
            if region is None or not local.stores or not (local.exposed or keeps_values):
                continue
            # A value can enter the region from outside only by going round a loop and being read unassigned.
            is_closed = not region.in_cycle or (
                local.stores[0] is region and not (local.exposed and local.exposed[0] is region)
            )
            if is_closed and len(local.stores) == 1 and local.stores[0] is region:
                continue
            frontiers = frontiers or Frontiers(self.function)
            joins = frontiers.joins(local.stores, region if is_closed else None)
            value_type = local.variable.type.element
            if can_merge(self.editor.module, value_type):
                for block in joins:
                    self._add_phi(local, block, value_type)
            elif _is_read_after(local, joins):
                del self.locals[local.variable]

    def _add_phi(self, local: _Local, block: Block, value_type: Type) -> None:
        undefined = self.editor.module.undefined(value_type)
        phi = self.editor.add_phi(block, value_type, [undefined] * len(block.predecessors))
        self.phis[self.editor.derive(phi, [local.variable])] = local
        self.phis_by_block[block.index].append(phi)

    def rename(self) -> None:
        editor = self.editor
        changed: list[_Local] = []
        earlier: list[Instruction] = []
        heights = [0] * len(self.phis_by_block)  # Of the log, at the end of each block.
        for block in dominator_preorder(self.function):
            height = 0 if block.dominator is None else heights[block.dominator.index]
            while len(changed) > height:
                changed.pop().value = earlier.pop()
            for phi in self.phis_by_block[block.index]:
                local = self.phis[phi]
                changed.append(local)
                earlier.append(local.value)
                local.value = phi
            instruction = block.first
            while instruction is not None:
                accessed = self._accessed_by(instruction)
                if accessed is not None and instruction.opcode == Op.LOAD:
                    editor.replace(instruction, accessed.value)
                elif accessed is not None:
                    changed.append(accessed)
                    earlier.append(accessed.value)
                    accessed.value = instruction.operands[1]
                    editor.erase(instruction)
                instruction = instruction.next
            heights[block.index] = len(changed)
            self._fill_phis_after(block)
        for variable in self.locals:
            self._erase(variable)

    def _fill_phis_after(self, block: Block) -> None:
        for successor in block.successors:
            phis = self.phis_by_block[successor.index]
            if phis:
                index = successor.predecessor_index(block)
                for phi in phis:
                    self.editor.set_operand(phi, index, self.phis[phi].value)

    def _erase(self, variable: Instruction) -> None:
        if variable.use_count:
            for unreachable in list(variable.users()):
                self.editor.replace(unreachable, self.editor.module.undefined(variable.type.element))
        self.editor.erase(variable)

    def tidy_phis(self) -> None:
        """Phis were placed without asking whether the variable is read later, or whether the values differ."""
        editor = self.editor
        placed = self.phis
        needed: set[Instruction] = set()
        keeps_values = editor.options.keeps_values
        work = [phi for phi in self.phis if keeps_values or any(user not in placed for user in phi.users())]
        while work:
            phi = work.pop()
            if phi in placed and phi not in needed:
                needed.add(phi)
                work.extend(phi.operands)
        for block_phis in self.phis_by_block:
            if block_phis:
                anchor = block_phis[0].parent.body_start
                for phi in block_phis:
                    if phi in needed:
                        editor.record_before(anchor, placed[phi].variable, phi)
                        work.append(phi)
                    else:
                        editor.discard(phi)
        while work:
            phi = work.pop()
            only = None if phi.erased else only_incoming(phi)
            if only is not None:
                work.extend([user for user in phi.users() if user in needed])
                editor.replace(phi, only)


def only_incoming(phi: Instruction) -> Instruction | None:
    """The one value other than itself that a phi can yield, if there is just one."""
    only: Instruction | None = None
    predecessors = phi.parent.predecessors
    for index in range(len(predecessors)):
        value = phi.operands[index]
        if value is not phi and value is not only and predecessors[index].reachable:
            if only is not None:
                return None
            only = value
    return only


def _is_read_after(local: _Local, joins: list[Block]) -> bool:
    """Whether a load can see what arrives at one of these blocks."""
    stores = set(local.stores)
    live = set(local.exposed)
    work = list(local.exposed)
    while work:
        for source in work.pop().predecessors:
            if source not in live and source not in stores:
                live.add(source)
                work.append(source)
    return any(block in live for block in joins)
