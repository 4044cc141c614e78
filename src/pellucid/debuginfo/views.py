"""The variables of a function as a debugger sees them: by scope, with the inlined copies sharing each one."""

from __future__ import annotations

from pellucid.debuginfo.slots import UNAVAILABLE, Slot
from pellucid.ir.debug import CallSite, Scope
from pellucid.ir.nodes import Block, Instruction


class Pane:
    """The variables of one lexical scope, and the inlined copy that they currently speak of."""

    def __init__(self, lexical: Instruction) -> None:
        self.lexical = lexical
        self.outer: Pane | None = None
        self.variables: dict[Instruction, Shown] = {}
        self.sites: set[CallSite | None] = set()  # The copies that have code.
        self.scope: Scope | None = None
        self.queue: list[View] = []
        self.depth = -1  # Among the visible panes, if it is one.
        self.suspended: dict[View, None] = {}  # The globals that stay ended until its frame is the innermost again.


class Shown:
    """One DebugLocalVariable, with its instances."""

    def __init__(self, declaration: Instruction, pane: Pane) -> None:
        self.declaration = declaration
        self.pane = pane
        self.instances: dict[CallSite | None, Slot] = {}
        self.is_declared = False  # It only ever lives in memory, so DebugDeclare says it all.
        self.is_stated = False
        self.is_global = False  # It was made local, and each frame has a copy.
        self.namesake: Shown | None = None  # The first of several with this name and line, such as a global's frames.
        self.view: View | None = None


class View:
    """What debuggers believe of a variable, or of one member of it."""

    def __init__(self, shown: Shown, parent: View | None, index: int) -> None:
        self.shown = shown
        self.parent = parent
        self.path: list[int] = [] if parent is None else [*parent.path, index]
        self.children: dict[int, View] = {}
        self.source: Slot | None = None
        self.pieces_from: Slot | None = None  # The slot whose members the children follow.
        self.believed = UNAVAILABLE
        self.certain = True
        self.queued = False
        self.queued_at = 0  # How many loop headers the walk had passed.
        self.earlier: Belief | None = None  # What it was before the branch that the walk has left.


class Belief:
    """What a debugger that follows execution holds of a view, in other branches than the one that stated it."""

    def __init__(self, view: View, binding: Instruction | None, scope: Scope) -> None:
        self.view = view
        self.binding = binding  # None if that is not known.
        self.scope = scope
        self.branch: Block | None = None
        self.joins_passed = 0  # It holds until the walk comes to a join.


class Statement:
    """A record to write."""

    def __init__(self, view: View, scope: Scope, binding: Instruction) -> None:
        self.view = view
        self.scope = scope
        self.binding = binding
