"""A debugger that reads records down the file, whichever branches were taken, as RenderDoc 1.24 does."""

from bisect import bisect_right
from functools import cache

from pellucid.execute.locations import Identity, Point, Record, Variable
from pellucid.execute.program import Program, Registers
from pellucid.execute.shown import Path, Shown, Values, with_piece
from pellucid.ir.nodes import Instruction


class FileOrder:
    def __init__(self, program: Program, values: Values) -> None:
        self._program = program
        self._values = values
        self._records: dict[Variable, list[Point]] = {}  # Inlined copies of a function share them.
        for point in program.locations.records:
            assert point.record
            self._records.setdefault(point.record.variable, []).append(point)
        self._bindings = cache(self._bindings_at)

    def shown(self, stop: Point, registers: Registers) -> dict[Identity, Shown]:
        shown: dict[Identity, Shown] = {}
        for identity, pieces in self._bindings(stop):
            whole = None
            for path, value in pieces:
                whole = with_piece(whole, path, value and self._values.read(value, registers))
            if whole is not None:
                shown[identity] = whole
        return shown

    def _bindings_at(self, stop: Point) -> list[tuple[Identity, list[tuple[Path, Instruction | None]]]]:
        variables = (
            [variable for scope in stop.scope.lexical.chain for variable in scope.variables] if stop.scope else []
        )
        bindings = [(variable.identity, self._pieces(variable, stop)) for variable in variables]
        return [(identity, pieces) for identity, pieces in bindings if any(value for _, value in pieces)]

    def _pieces(self, variable: Variable, stop: Point) -> list[tuple[Path, Instruction | None]]:
        assert stop.scope
        points = self._records.get(variable, [])
        declared: dict[Path, Instruction | None] = {}
        pieces: dict[Path, Instruction | None] = {}
        for index in reversed(range(bisect_right(points, stop.order, key=lambda point: point.order))):
            record = points[index].record
            if points[index].function_start != stop.function_start:
                break
            if not record or record.lexical not in stop.scope.lexical.chain:
                continue
            if not all(each.is_number for each in record.indices):
                continue
            path = self._values.path_of(record, self._program.registers)
            if path is None:
                continue
            if record.declares or path:
                (declared if record.declares else pieces).setdefault(path, self._value(record))
            elif record.value:
                return [((), self._value(record))]  # Later pieces do not override a whole.
            else:
                return list(reversed(pieces.items()))
        # A DebugValue overrides a DebugDeclare for good.
        return list(reversed((pieces or declared).items()))

    def _value(self, record: Record) -> Instruction | None:
        return record.value if record.value and self._values.can_show(record.value) else None
