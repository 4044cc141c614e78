"""Which variables a person expects to find in a frame, whether or not the module can still show them."""

from pellucid.execute.debugger import Debugger, StackFrame
from pellucid.execute.locations import Identity, Locations
from pellucid.spirv.enums import StorageClass


class Scoping:
    """`original` is the module before it was optimized, which knows the variables that are gone without trace."""

    def __init__(self, debugger: Debugger, original: Locations) -> None:
        self._debugger = debugger
        self._in_memory = {identity for identity, _ in debugger.globals}
        self._declared: dict[tuple[str | int, ...], list[Identity]] = {}
        for variable in original.variables.values():
            if variable.lexical:
                self._declared.setdefault(variable.lexical.signature, []).append(variable.identity)
        private = [variable for variable, memory in original.globals if memory.type.storage == StorageClass.PRIVATE]
        self.private = [variable.identity for variable in private]

    def locals_in(self, frame: StackFrame) -> list[Identity]:
        """In the order of their declarations, so a later one hides an earlier one of the same name."""
        found = {each[:3]: each for each in self._debugger.visible(frame.lexical)}
        for scope in frame.lexical.chain if frame.lexical else ():
            found = {each[:3]: each for each in self._declared.get(scope.signature, ())} | found
        outer = {each[:3] for each in (*self._in_memory, *self.private)}
        own = [each for key, each in found.items() if key not in outer]
        own = [each for each in own if frame.values.get(each) is not None or each.line < frame.line.number]
        return sorted(own, key=lambda each: each.line)

    def globals_in(self, frame: StackFrame) -> list[Identity]:
        """The private ones, by the identity that they have in this frame: one may have been made local."""
        visible = {each[:3]: each for each in self._debugger.visible(frame.lexical)}
        return [visible.get(each[:3], each) for each in self.private]
