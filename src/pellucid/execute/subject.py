"""One entry point of a module, made ready for each set of specialization constants and each kind of device."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from pellucid.execute.control import Code
from pellucid.execute.debugger import Debugger, Session
from pellucid.execute.float_controls import Liberty
from pellucid.execute.inputs import Inputs
from pellucid.execute.machine import run
from pellucid.execute.program import EntryKey, Program
from pellucid.execute.state import Device, Invocation


class Run(NamedTuple):
    device: Device
    debugger: Debugger | None = None
    sessions: dict[int, Session] = {}


@dataclass
class Subject:
    data: bytes
    entry: EntryKey
    probes: bool = False  # Whether its runs note what steering needs.
    splits: Collection[int] = ()
    _codes: dict[object, Code] = field(default_factory=dict)
    _debuggers: dict[Code, Debugger] = field(default_factory=dict)

    def code(self, inputs: Inputs, liberty: Liberty = Liberty.NONE) -> Code:
        key = frozenset(inputs.specialization.items()), inputs.subgroup_size, liberty
        if key not in self._codes:
            program = Program(
                self.data,
                self.entry,
                inputs.specialization,
                liberty=liberty,
                subgroup_size=inputs.subgroup_size,
                splits=self.splits,
            )
            self._codes[key] = Code(program, self.probes)
        return self._codes[key]

    def run(self, inputs: Inputs, followed: Collection[int] = (), excused: Collection[int] | None = None) -> Run:
        """With a debugger on the `followed` invocations. Without `excused`, the run is a reference."""
        code, is_original = self.code(inputs), excused is None
        if not followed:
            return Run(run(code, inputs, is_reference=is_original, excused=excused or ()))
        if code not in self._debuggers:
            self._debuggers[code] = Debugger(code.program)
        debugger, sessions = self._debuggers[code], dict[int, Session]()

        def watch(invocation: Invocation) -> Session | None:
            if invocation.number in followed:
                sessions[invocation.number] = Session(debugger, invocation, is_original=is_original)
            return sessions.get(invocation.number)

        return Run(run(code, inputs, watch, is_reference=is_original, excused=excused or ()), debugger, sessions)
