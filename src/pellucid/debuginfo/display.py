"""Tracks what a debugger believes while the writer goes down a function, and says what must be restated.

One debugger applies records as they execute. Another applies the last one above it in the file, shares
them between inlined copies, and lets no piece override a whole. A belief is `certain` when both hold it.
"""

from __future__ import annotations

from pellucid.debuginfo.assignments import Assignments
from pellucid.debuginfo.meetings import find_meetings
from pellucid.debuginfo.metadata import Metadata, parent_scope
from pellucid.debuginfo.opcodes import Debug, Operand
from pellucid.debuginfo.slots import IN_MEMORY, IN_SLOT, UNAVAILABLE, Change, Slot
from pellucid.debuginfo.views import Belief, Pane, Shown, Statement, View
from pellucid.ir.debug import CallSite, Scope
from pellucid.ir.nodes import Block, Instruction
from pellucid.spirv.opcodes import Op


class Display:
    def __init__(self, metadata: Metadata, assignments: Assignments) -> None:
        self.assignments = assignments
        # The records may be all that is left of the code that had scopes.
        self.has_scopes = any([step.record.scope is not None for steps in assignments.steps for step in steps])
        self._debug = metadata.debug
        self._meetings = find_meetings(assignments)
        self._panes: dict[Instruction, Pane] = {}
        self._nearest: dict[Instruction, Pane | None] = {}
        self._path: list[Block] = []  # The dominators of the block being written, and it.
        self._applied: list[list[Change]] = []
        self._stated: list[list[Belief]] = []
        self._restored: list[list[View]] = []  # Certain in the branches of each block, but not where those join.
        self._joins_passed = 0
        self._statements: list[Statement] = []
        self._visible: list[Pane] = []  # From the scope last asked about and its callers, outermost first.
        self._site: CallSite | None = None  # Of that scope.
        self._woken: list[Pane] = []  # Those of them whose queues have filled since.
        self._watchers: dict[Slot, list[View]] = {}  # The views to look at again when a slot changes.
        self._loops_passed = 0
        self._has_globals = False
        self._followers: dict[tuple[Shown, Instruction], View] = {}  # The namesake last declared on each memory.
        self._settled: Scope | None = None  # Nothing visible from here has changed since the last look.
        for variable, slot in assignments.variables.items():
            lexical = variable.scope.lexical
            pane = self._panes.get(lexical)
            if pane is None:
                pane = self._panes[lexical] = Pane(lexical)
            declaration = metadata.local_in(variable.declaration, lexical)
            shown = pane.variables.get(declaration)
            if shown is None:
                shown = pane.variables[declaration] = Shown(declaration, pane)
                shown.is_global = variable.declaration.opcode == Debug.GLOBAL_VARIABLE
                self._has_globals = self._has_globals or shown.is_global
            shown.instances[variable.scope.site] = slot
        for pane in self._panes.values():
            pane.outer = self._pane_around(self._enclosing(pane.lexical))
        self._find_copies_with_code()
        firsts: dict[tuple[Instruction, int], Shown] = {}
        for pane in self._panes.values():
            for shown in pane.variables.values():
                shown.is_declared = self._lives_in_memory(shown)
                operands = shown.declaration.operands
                first = firsts.setdefault((operands[Operand.NAME], operands[Operand.LINE].number), shown)
                if first is not shown:
                    first.namesake = shown.namesake = first

    def _enclosing(self, lexical: Instruction) -> Instruction | None:
        functions = self._debug.functions_of_scopes
        parent = parent_scope(lexical)
        return parent if parent in functions and lexical in functions and functions[lexical] is not lexical else None

    def _pane_around(self, lexical: Instruction | None) -> Pane | None:
        passed: list[Instruction] = []
        while lexical is not None and lexical not in self._panes and lexical not in self._nearest:
            passed.append(lexical)
            lexical = self._enclosing(lexical)
        pane = None if lexical is None else self._panes.get(lexical) or self._nearest[lexical]
        for inner in passed:
            self._nearest[inner] = pane
        return pane

    def _find_copies_with_code(self) -> None:
        last: Scope | None = None
        for block in self.assignments.function.blocks:
            instruction = block.first
            while instruction is not None:
                scope = instruction.scope
                if scope is not None and scope is not last:
                    last = scope
                    self.has_scopes = True
                    pane = self._pane_around(scope.lexical)
                    while pane is not None and scope.site not in pane.sites:
                        pane.sites.add(scope.site)
                        pane = pane.outer
                instruction = instruction.next

    def _lives_in_memory(self, shown: Shown) -> bool:
        slots = list(shown.instances.values())
        if len(slots) == 1 and slots[0].example is UNAVAILABLE and not self._debug.uses_literals:
            slots = [member for member in slots[0].children if member.example is not UNAVAILABLE or member.children]
        return (
            bool(slots)
            and all(_is_one_variable(slot) for slot in slots)
            and all(site in shown.instances for site in shown.pane.sites)
        )

    def enter(self, block: Block) -> None:
        """Brings the slots to the start of a reachable block."""
        while self._path and not self._path[-1].dominates(block):
            self._leave()
        missing: list[Block] = []
        dominator = block.dominator
        while dominator is not None and not (self._path and dominator is self._path[-1]):
            missing.append(dominator)
            dominator = dominator.dominator
        for passed in reversed(missing):
            self._pass_join()
            self._push(passed)
            for step in self.assignments.steps[passed.index]:
                self.apply(step.changes)
        self._push(block)

    def _push(self, block: Block) -> None:
        if len(block.predecessors) > 1:
            self._pass_join()
        self._path.append(block)
        self._applied.append([])
        self._stated.append([])
        self._restored.append([])
        if self._followers and block.continue_target is not None:
            for view in self._followers.values():
                self._doubt(view)
            self._followers = {}
        if self._has_globals and block.continue_target is not None:
            for pane in self._visible:
                for view in pane.suspended:
                    self._doubt(view)
        meetings = self._meetings[block.index]
        if meetings:
            if any(source.index >= block.index for source in block.predecessors):
                # A record further down may reach this block over the back edge.
                self._loops_passed += 1
                for change in meetings:
                    for view in self._watchers.get(change.slot) or []:
                        view.certain = False
                    self._wake(change.slot)
            self.apply(meetings)

    def _pass_join(self) -> None:
        self._joins_passed += 1
        if self._restored and self._restored[-1]:
            for view in self._restored[-1]:
                self._doubt(view)
            self._restored[-1] = []

    def _leave(self) -> None:
        block = self._path.pop()
        for change in reversed(self._applied.pop()):
            change.slot.binding = change.previous
            self._wake(change.slot)
        for view in self._restored.pop():
            self._doubt(view)
        for belief in reversed(self._stated.pop()):
            self._doubt(belief.view)
            belief.branch = block
            belief.joins_passed = self._joins_passed
            belief.view.earlier = belief

    def _doubt(self, view: View) -> None:
        view.certain = False
        view.earlier = None
        self._enqueue(view)

    def apply(self, changes: list[Change]) -> None:
        for change in changes:
            slot = change.slot
            if slot.binding is not change.binding:
                change.previous = slot.binding
                slot.binding = change.binding
                self._applied[-1].append(change)
                self._wake(slot)

    def _wake(self, slot: Slot) -> None:
        views = self._watchers.get(slot)
        if views:
            for view in views:
                self._enqueue(view)
            views.clear()

    def _watch(self, slot: Slot, view: View) -> Instruction:
        views = self._watchers.get(slot)
        if views is None:
            self._watchers[slot] = [view]
        elif not views or views[-1] is not view:
            views.append(view)
        return slot.binding

    def _enqueue(self, view: View) -> None:
        if not view.queued:
            view.queued = True
            view.queued_at = self._loops_passed
            pane = view.shown.pane
            if pane.depth >= 0 and not pane.queue:
                self._woken.append(pane)
            pane.queue.append(view)
            self._settled = None

    def is_settled(self, scope: Scope) -> bool:
        return scope is self._settled

    def statements_for(self, scope: Scope) -> list[Statement]:
        """What makes every variable of `scope` and of its inlined callers right, innermost scope last."""
        self._statements = []
        entered: list[tuple[Pane, CallSite | None]] = []
        site = scope.site
        pane = self._pane_around(scope.lexical)
        while pane is None or not (pane.depth >= 0 and pane.scope is not None and pane.scope.site is site):
            if pane is not None:
                entered.append((pane, site))
                pane = pane.outer
            elif site is None:
                break
            else:
                pane = self._pane_around(site.scope.lexical)
                site = site.scope.site
        while self._visible and self._visible[-1] is not pane:
            self._visible.pop().depth = -1
        if scope.site is not self._site:
            self._site = scope.site
            while self._has_globals and pane is not None and site is scope.site:
                self._resume(pane)
                pane = pane.outer
        woken = [each for each in self._woken if each.depth >= 0]
        if len(woken) > 1:
            woken.sort(key=_pane_depth)
        for each in woken:
            self._bring_up_to_date(each, None if each.scope is None else each.scope.site)
        for each, site in reversed(entered):
            each.depth = len(self._visible)
            self._visible.append(each)
            self._resume(each)
            self._bring_up_to_date(each, site)
        self._woken.clear()
        self._settled = scope
        return self._statements

    def statements_for_all(self) -> list[Statement]:
        """For a function without scopes, where nothing says which variables are visible."""
        self._statements = []
        for pane in self._panes.values():
            self._bring_up_to_date(pane, None)
        return self._statements

    def _bring_up_to_date(self, pane: Pane, site: CallSite | None) -> None:
        if pane.scope is None or pane.scope.site is not site:
            pane.scope = self._debug.scope_for(pane.lexical, site)
            for shown in pane.variables.values():
                view = shown.view = shown.view or View(shown, None, 0)
                view.source = shown.instances.get(site)
                # A variable that never has a value gets one record all the same, which lists it as unavailable.
                if shown.is_stated or self._path[-1].in_cycle or not self._ever_shows(view.source):
                    view.certain = False
                self._enqueue(view)
        queue = pane.queue
        pane.queue = []
        if len(queue) > 1 and any(view.parent is not None for view in queue):
            queue = [view for view in queue if view.parent is None] + sorted(
                [view for view in queue if view.parent is not None], key=_depth
            )
        for view in queue:
            if view.queued and (view.parent is None or view.parent.pieces_from is not None):
                if view.shown.is_global and site is not self._site:
                    self._suspend(view.shown)
                else:
                    self._refresh(view, False)
            view.queued = False

    def _suspend(self, shown: Shown) -> None:
        """A caller's copy of a global is ended, or each assignment would be restated in every frame of the stack."""
        view = shown.view
        assert view is not None
        may_show = not view.certain or view.believed is not UNAVAILABLE or view.pieces_from is not None
        if not shown.is_declared and (may_show or (view not in shown.pane.suspended and self._path[-1].in_cycle)):
            self._state(view, UNAVAILABLE)
        shown.pane.suspended[view] = None

    def _resume(self, pane: Pane) -> None:
        if pane.suspended:
            for view in pane.suspended:
                self._enqueue(view)
            pane.suspended = {}

    def _ever_shows(self, slot: Slot | None) -> bool:
        if slot is not None and slot.example.opcode == IN_SLOT and not slot.varies:
            slot = self.assignments.aliased[slot.example.number]
        return slot is not None and (slot.example is not UNAVAILABLE or bool(slot.children))

    def _refresh(self, view: View, is_cleared: bool) -> None:
        """`is_cleared` says that a record just written has made this whole view unavailable."""
        # A view in the queue watches no slot, so it may have missed a loop header's warning.
        if view.queued and view.queued_at != self._loops_passed and self._path[-1].in_cycle and not is_cleared:
            view.certain = False
        view.queued = False
        slot = view.source
        binding = UNAVAILABLE
        if slot is not None:
            binding = self._watch(slot, view)
            if binding.opcode == IN_SLOT:
                slot = self.assignments.aliased[binding.number]
                binding = self._watch(slot, view)
            elif view.shown.is_declared and binding is UNAVAILABLE and view.believed is not UNAVAILABLE:
                # A declaration cannot be withdrawn, only replaced. Until this call has a value, the last call's is
                # what the source's own memory would hold.
                binding = slot.example if self._is_in_own_loop(view.shown.pane) else UNAVAILABLE
        if binding is UNAVAILABLE and slot is not view.pieces_from and not is_cleared and self._path[-1].in_cycle:
            # Later turns of the loop may arrive with pieces stated.
            view.certain = view.certain and not (slot and slot.children)
        if view.shown.is_declared and binding is UNAVAILABLE:
            view.certain = True
        elif binding is not view.believed or not view.certain:
            self._state(view, binding)
            is_cleared = True
        if binding is UNAVAILABLE and slot is not view.pieces_from and (view.children or (slot and slot.children)):
            self._follow_pieces(view, slot, is_cleared)

    def _is_in_own_loop(self, pane: Pane) -> bool:
        """Whether the block may repeat within one call of the pane's function."""
        header = self._path[-1].loop
        if header is None:
            return self._path[-1].in_cycle
        while header is not None:
            scope = header.terminator.scope
            if scope is None or pane.scope is None or scope.site is pane.scope.site:
                return True
            header = None if header.construct is None else header.construct.loop
        return False

    def _follow_pieces(self, view: View, slot: Slot | None, is_cleared: bool) -> None:
        view.pieces_from = slot
        if slot is not None:
            for member in slot.children:
                if member.index not in view.children:
                    view.children[member.index] = View(view.shown, view, member.index)
        for index, child in view.children.items():
            child.source = None if slot is None else slot.find(index)
            self._refresh(child, is_cleared)

    def _note_change(self, view: View, binding: Instruction, scope: Scope) -> None:
        """A record that only undoes, in file order, what another branch stated need not itself be undone.

        Else each case of a switch would restate all that the cases before it assign.
        """
        earlier = view.earlier
        before = view.believed if view.certain else None
        if earlier is not None and earlier.joins_passed == self._joins_passed and earlier.scope is scope:
            before = earlier.binding
            if before is binding and earlier.branch is not None and not view.children:
                depth = len(self._path) - 1
                while not self._path[depth].dominates(earlier.branch):
                    depth -= 1
                self._restored[depth].append(view)
                return
        is_plain = not (view.children or view.shown.is_declared or before is None or before.opcode == IN_MEMORY)
        self._stated[-1].append(Belief(view, before if is_plain else None, scope))

    def _state(self, view: View, binding: Instruction) -> None:
        scope = view.shown.pane.scope
        assert scope is not None
        self._statements.append(Statement(view, scope, binding))
        self._note_change(view, binding, scope)
        view.shown.is_stated = True
        _override(view)
        view.believed = binding
        namesake = view.shown.namesake
        if namesake is not None and binding.opcode == IN_MEMORY:
            # A debugger that knows variables by name and line shows stores only in the one declared last.
            before = self._followers.get((namesake, binding))
            if before is not None and before.shown.pane is not view.shown.pane:
                pane = before.shown.pane
                if pane.depth < 0:
                    self._doubt(before)
                elif before.shown.is_global and before.shown.view is not None:
                    before.certain = False
                    pane.suspended[before if before.shown.is_declared else before.shown.view] = None
            self._followers[namesake, binding] = view


def _override(view: View) -> None:
    view.believed = UNAVAILABLE
    view.certain = True
    view.earlier = None
    view.pieces_from = None
    if view.children:
        for child in view.children.values():
            _override(child)


def _pane_depth(pane: Pane) -> int:
    return pane.depth


def _depth(view: View) -> int:
    return len(view.path)


def _is_one_variable(slot: Slot) -> bool:
    if slot.example.opcode != IN_MEMORY or slot.varies or slot.children:
        return False
    opcode = slot.example.operands[0].opcode
    return opcode == Op.VARIABLE or opcode == Op.FUNCTION_PARAMETER
