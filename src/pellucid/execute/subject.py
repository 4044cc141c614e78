"""One entry point of a module, made ready for each set of specialization constants and each kind of device."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from pellucid.execute.control import Code
from pellucid.execute.coverage import Coverage
from pellucid.execute.debugger import Debugger, Session
from pellucid.execute.float_controls import Liberty
from pellucid.execute.inputs import Inputs
from pellucid.execute.machine import StepLimitError, run
from pellucid.execute.program import CannotRunError, EntryKey, Program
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
    earlier: "Subject | None" = None  # The stage that feeds it.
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

    def new_coverage(self, inputs: Inputs) -> Coverage:
        earlier = self.earlier.new_coverage(inputs.for_stage_before()) if self.earlier else None
        return Coverage(self.code(inputs).program, earlier)

    def run(
        self,
        inputs: Inputs,
        followed: Collection[int] = (),
        truth: Device | None = None,
        liberty: Liberty = Liberty.NONE,
    ) -> Run:
        """With a debugger on the `followed` invocations. Without a `truth` to be held against, it is a reference."""
        code, is_original, earlier = (
            self.code(inputs, liberty),
            truth is None,
            self._run_earlier(inputs, truth, liberty),
        )
        if followed and code not in self._debuggers:
            self._debuggers[code] = Debugger(code.program)
        debugger, sessions = self._debuggers[code] if followed else None, dict[int, Session]()

        def watch(invocation: Invocation) -> Session | None:
            if debugger and invocation.number in followed:
                sessions[invocation.number] = Session(debugger, invocation, is_original=is_original)
            return sessions.get(invocation.number)

        device = run(
            code, inputs, watch, is_reference=is_original, excused=truth.lost if truth else (), earlier=earlier
        )
        device.steps += earlier.steps if earlier else 0
        return Run(device, debugger, sessions)

    def _run_earlier(self, inputs: Inputs, truth: Device | None, liberty: Liberty) -> Device | None:
        if self.earlier is None:
            return None
        try:
            return self.earlier.run(inputs.for_stage_before(), (), truth and truth.earlier, liberty).device
        except StepLimitError:
            raise CannotRunError("the stage before did not finish") from None
