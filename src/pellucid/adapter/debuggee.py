"""What a launch request comes to."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pellucid.execute.inputs import Inputs
from pellucid.execute.locations import Identity, SourceLine
from pellucid.execute.program import Program
from pellucid.execute.state import Device


@dataclass
class Debuggee:
    program: Program
    original: Program  # Before it was optimized. It knows the variables that are gone.
    inputs: Inputs  # Its `leader` is the invocation to debug.
    folders: list[Path]  # Where source files may be.
    why_lost: Callable[[Identity, SourceLine], str]  # Empty where the optimizer is not to blame.
    finish: Callable[[Device], Iterable[str]]  # Saves what was asked for, and gives the lines to print.
    is_chosen: bool = False  # Whether the user named the invocation.
    breaks_in_all: bool = False
    stops_on_entry: bool = False
    stops_at_nan: bool = False
    is_debugged: bool = True
    notes: list[str] = field(default_factory=list)  # What the compiler and the optimizer said.
