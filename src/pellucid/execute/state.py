"""What changes while a shader runs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Final, Protocol

from pellucid.execute.buffers import Buffer
from pellucid.execute.inputs import Inputs
from pellucid.execute.program import ADDRESSED, Binding, Program, Registers, Step
from pellucid.execute.textures import Image
from pellucid.ir.nodes import Block, Instruction, Type

# An instruction that several invocations execute together. It gets the registers of each, in order.
Meeting = Callable[[list[Registers]], None]
# One location of a stage's outputs, or one built-in: the bits and the type of each component.
Output = dict[int, tuple[int, Type]]

UNDEFINED_BRANCH: Final = "branches on an undefined value"
STRAY_READ: Final = "reads through a buffer address that is null or undefined"


class Device:
    """The memory of one run, and in the end its results."""

    def __init__(self, program: Program, inputs: Inputs) -> None:
        self.program = program
        self.inputs = inputs
        self.buffers: dict[Binding, Buffer] = {}
        self.images: dict[Binding, Image] = {}
        self.shared: list[int] = []
        self.outputs: list[dict[str, Output] | None] = []  # By invocation; None for a discarded fragment.
        self.invocations = 0
        self.steps = 0
        self.misdeeds: dict[str, Instruction] = {}  # Each kind of undefined behaviour, and where it first happened.

    @property
    def undefined_behaviour(self) -> str:
        """The first after which any result is allowed. Seeded addresses are often null, so reading one is let pass."""
        found = (f"{what} {self.program.place_of(at)}" for what, at in self.misdeeds.items() if what != STRAY_READ)
        return next(found, "")

    def buffer(self, number: int, is_addressed: bool = False) -> Buffer:
        """`number` is the part of a pointer above the offset."""
        binding, block = (Binding(ADDRESSED, number), None) if is_addressed else self.program.resources[number - 1]
        if binding not in self.buffers:
            self.buffers[binding] = Buffer(self.inputs.buffer(self.program, binding, block))
        return self.buffers[binding]

    def image(self, handle: int) -> Image:
        binding, image_type = self.program.resources[handle - 1]
        if binding not in self.images:
            self.images[binding] = self.inputs.image(binding, image_type).copy()
        return self.images[binding]

    def misbehave(self, instruction: Instruction, what: str) -> None:
        self.misdeeds.setdefault(what, instruction)


@dataclass(eq=False)
class Segment:
    """Instructions that run without a break: a block, or its part between calls and meetings."""

    first: Instruction
    leave: "Callable[[Registers], Segment | None]"  # Until it is compiled, this compiles it.
    instructions: list[tuple[Instruction, Step | None]] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    waits: bool = False  # Whether an invocation lets the others catch up before it enters.
    meeting: Meeting | None = None


class Watcher(Protocol):
    def run(self, segment: Segment, registers: Registers) -> None:
        """Takes the segment's steps in the interpreter's place."""


class Invocation:
    def __init__(self, device: Device, index: int, start: Segment) -> None:
        self.device = device
        self.index = index  # In its workgroup, or among the vertices or fragments.
        self.number = device.invocations + index  # In the whole run.
        self.registers = device.program.registers.copy()
        self.registers[0] = self
        self.segment: Segment | None = start
        self.calls: list[tuple[Instruction, Segment]] = []  # Each with the segment to return to.
        self.turns: dict[Block, int] = {}  # How often it has gone round each loop, by header, since entering it.
        self.is_discarded = False  # A fragment that goes on after this is a helper, and writes nothing.
        self.watcher: Watcher | None = None
