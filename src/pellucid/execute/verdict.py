"""What a comparison finds."""

from dataclasses import dataclass, field
from typing import Final

from pellucid.execute.locations import SourceLine

WRONG_RESULT: Final = "wrong result"
UNDEFINED_BEHAVIOUR: Final = "undefined behaviour"
DATA_RACE: Final = "data race"
CHANGED_CONVERGENCE: Final = "changed convergence"
CHANGED_EFFECTS: Final = "changed effects"
LOST_PRECISION: Final = "lost precision"
CHANGED_INTERFACE: Final = "changed interface"
INVALID_OUTPUT: Final = "invalid output"
CHANGED_CODE: Final = "changed code"
WRONG_VALUE: Final = "wrong value"
PHANTOM_STOP: Final = "phantom stop"
_LATER_PROMISES: Final = {CHANGED_CODE: 2, WRONG_VALUE: 3, PHANTOM_STOP: 3}

AS_EXECUTED: Final = "as executed"
IN_FILE_ORDER: Final = "in file order"
MODELS: Final = (AS_EXECUTED, IN_FILE_ORDER)


@dataclass
class Fault:
    kind: str
    message: str
    line: SourceLine | None = None
    subject: str = ""  # The variable, or the part of the results.
    expected: str = ""
    actual: str = ""
    stack: str = ""
    seed: int | None = None
    invocation: int | None = None
    inputs: str = ""  # How they differ from the seed's own.
    entry_point: str = ""  # If the module has several.
    models: list[str] = field(default_factory=list)  # The debuggers that are misled.

    @property
    def promise(self) -> int:
        return _LATER_PROMISES.get(self.kind, 1)

    def __str__(self) -> str:
        return "\n".join(self.describe())

    def describe(self) -> list[str]:
        details = [f"in {self.stack}"] if self.stack else []
        details += [f"entry point {self.entry_point}"] if self.entry_point else []
        details += [
            f"{name} {number}"
            for name, number in (("seed", self.seed), ("invocation", self.invocation))
            if number is not None
        ]
        details += [f"with {self.inputs}"] if self.inputs else []
        details += [f"with records read {' and '.join(self.models)}"] if self.models else []
        text = f"{self.line}: " * bool(self.line) + f"{self.kind}: {self.message}"
        return [text, f"  {', '.join(details)}"] if details else [text]


@dataclass
class Share:
    """Of the things that are wanted, those that were found."""

    wanted: set[object] = field(default_factory=set)
    found: set[object] = field(default_factory=set)

    @property
    def percent(self) -> float | None:
        return 100 * len(self.found & self.wanted) / len(self.wanted) if self.wanted else None


@dataclass
class Verdict:
    faults: list[Fault] = field(default_factory=list)
    judged_seeds: list[int] = field(default_factory=list)
    unjudged: dict[int, str] = field(default_factory=dict)  # Why, by seed.
    excused: dict[int, str] = field(default_factory=dict)  # Why some invocations were left out, by seed.
    gaps: list[str] = field(default_factory=list)  # Why the lack of faults does not yet mean that the promises hold.
    steered_runs: int = 0
    compared_scalars: int = 0
    followed_invocations: int = 0
    variables: dict[str, Share] = field(default_factory=lambda: {model: Share() for model in MODELS})
    lines: dict[str, Share] = field(default_factory=lambda: {model: Share() for model in MODELS})
    blocks: Share = field(default_factory=Share)  # Of the original, those that the runs reached.
    source_lines: Share = field(default_factory=Share)

    @property
    def breaks_results(self) -> bool:
        return any(fault.promise == 1 for fault in self.faults)

    def add(self, fault: Fault) -> None:
        """Keeps one fault for each line and subject."""
        for known in self.faults:
            if (known.kind, known.line, known.subject) == (fault.kind, fault.line, fault.subject):
                known.models += [model for model in fault.models if model not in known.models]
                return
        self.faults.append(fault)
