"""What changes while a shader runs."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Final, NamedTuple, Protocol

from pellucid.execute.buffers import Buffer
from pellucid.execute.inputs import Inputs
from pellucid.execute.program import ADDRESSED, SHARED_BLOCKS, Binding, Program, Registers, Step
from pellucid.execute.races import SCOPE_NAMES, Agent, Shadow, Team
from pellucid.execute.textures import Image
from pellucid.execute.verdict import CHANGED_CONVERGENCE, DATA_RACE, UNDEFINED_BEHAVIOUR
from pellucid.ir.nodes import Block, Instruction, Type

# An instruction that several invocations execute together. It gets the registers of each, in order.
Meeting = Callable[[list[Registers]], None]
# One location of a stage's outputs, or one built-in: the bits and the type of each component.
Output = dict[int, tuple[int, Type]]
Row = dict[str, Output]  # The outputs of a vertex, a fragment or a ray.

UNDEFINED_BRANCH: Final = "branches on an undefined value"
WHOLE_TEAM: Final = -1  # In place of an invocation, as the owner of outputs that several write.


class Deed(NamedTuple):
    """Something that an optimized module may do only if the original does it too."""

    kind: str  # Of the fault, if it does not.
    what: str
    who: tuple[int, ...] = ()  # The invocations, where it matters which.

    @property
    def is_wrong(self) -> bool:
        """Whether no shader should do it at all."""
        return self.kind in (UNDEFINED_BEHAVIOUR, DATA_RACE) or (self.kind == CHANGED_CONVERGENCE and not self.who)


class Witness(NamedTuple):
    """Where a deed was first seen."""

    instruction: Instruction
    invocation: int
    detail: str = ""


class Event(NamedTuple):
    """Something that an invocation does to the world outside, in an order that must stay."""

    what: str
    values: list[tuple[int, Type]]
    instruction: Instruction
    memory: str = ""  # Of a volatile access.


class Use(NamedTuple):
    """A way in which memory is accessed. `demands` are bits for what the access asks of the memory model."""

    memory: Binding
    action: str
    demands: int


class Device:
    """The memory of one run, and in the end its results.

    The reference is the run that others are judged by. In it, whatever an invocation writes after undefined behaviour
    is undefined, so that the rest can still be judged. Those invocations are `excused` in the other runs.
    """

    def __init__(
        self, program: Program, inputs: Inputs, is_reference: bool = False, excused: Collection[int] = ()
    ) -> None:
        self.program = program
        self.inputs = inputs
        self.is_reference = is_reference
        self.excused = excused
        self.spoils_races = False
        self.earlier: Device | None = None  # The run of the stage before, if that feeds this one.
        self.buffers: dict[Binding, Buffer] = {}
        self.images: dict[Binding, Image] = {}
        self.shared: list[int] = []
        self.shared_shadow = Shadow("")
        self.handles: dict[object, int] = {}  # The descriptor that a subgroup took at each run of an instruction.
        self.outputs: list[Row | None] = []  # None for a discarded fragment.
        self.owners: list[int] = []  # The invocation that gave each of those.
        self.untouched: set[tuple[int, str]] = set()  # Payloads that an invocation handed back as it got them.
        self.invocations = 0
        self.steps = 0
        self.samples = 0
        self.ports = 0  # How many scalars its invocations were handed.
        self.clock = 0
        self.turns = 0  # How often an invocation was started or resumed.
        self.atomic_turns: list[int] = []  # The invocation behind each atomic that reads and writes.
        self.deeds: dict[Deed, Witness] = {}
        self.lost: dict[int, tuple[str, Witness]] = {}  # The first undefined behaviour of each invocation.
        self.events: dict[int, list[Event]] = {}
        self.uses: dict[Use, Witness] = {}
        # The first of each segment that ran before undefined behaviour, with an invocation that ran it.
        self.reached: dict[Instruction, int] = {}
        # Under `Liberty.NOTING`: a hash of the operands at each run of an instruction, which may be precise.
        self.arithmetic: dict[tuple[Instruction, bool], set[int]] = {}
        self.is_finished = False
        # For a debugger that stops at them: each wrong deed, repeats included. It takes out those that it has seen.
        self.alarms: list[tuple[Deed, Witness]] | None = None
        self.endless_branches: list[Instruction] = []  # Those of the loop in which it ran out of steps.
        # For steering, if the code has probes: the two sides at each outcome of a comparison, and what each load read.
        self.probes = False
        self.outcomes: dict[tuple[Instruction, int, bool], tuple[int, int]] = {}
        self.sites: dict[Instruction, dict[tuple[Binding, int], Type]] = {}

    @property
    def stages(self) -> "list[Device]":
        """This run, and then those that feed it."""
        return [self, *(self.earlier.stages if self.earlier else [])]

    @property
    def undefined_behaviour(self) -> str:
        """The first that happened."""
        return next((self.describe(*first) for first in self.lost.values()), "")

    def describe(self, what: str, witness: Witness) -> str:
        return f"{what} {self.program.place_of(witness.instruction)}{witness.detail}"

    def tick(self) -> int:
        self.clock += 1
        return self.clock

    def start_team(self) -> Team:
        self.shared = self.program.shared.copy()
        self.shared_shadow = Shadow("shared memory")
        self.buffers.pop(SHARED_BLOCKS, None)
        self.handles.clear()
        return Team()

    def add_output(self, owner: int, row: Row | None) -> None:
        self.outputs.append(row)
        self.owners.append(owner)

    def buffer(self, number: int, is_addressed: bool = False) -> Buffer:
        """`number` is the part of a pointer above the offset."""
        binding, block = (Binding(ADDRESSED, number), None) if is_addressed else self.program.resources[number - 1]
        if binding not in self.buffers:
            if binding == SHARED_BLOCKS:
                buffer = Buffer.for_shared_blocks(self.program)
            else:
                buffer = Buffer(binding, self.inputs.buffer(self.program, binding, block), self.inputs.is_boundless)
            if is_addressed or binding in self.program.writable:
                buffer.shadow = Shadow(binding.describe("buffer"))
            self.buffers[binding] = buffer
        return self.buffers[binding]

    def image(self, handle: int) -> Image:
        binding, image_type = self.program.resources[handle - 1]
        if binding not in self.images:
            image = self.images[binding] = self.inputs.image(binding, image_type).copy(self.inputs.is_boundless)
            image.shadow = Shadow(binding.describe("image")) if image.shape.is_storage else None
        return self.images[binding]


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
    def run(self, segment: Segment, registers: Registers) -> Iterator[object]:
        """Takes the segment's steps in the interpreter's place, and yields wherever the run may rest."""


class Invocation:
    def __init__(self, device: Device, index: int, number: int, start: Segment, team: Team) -> None:
        self.device = device
        self.index = index  # In its workgroup, or among the vertices or fragments.
        self.number = number  # In the whole run.
        self.pixel = (0, 0)
        self.steps = 0
        self.agent = Agent(self.number, index // device.inputs.subgroup_size, team)
        self.registers = device.program.registers.copy()
        self.registers[0] = self
        self.segment: Segment | None = start
        self.calls: list[tuple[Instruction, Segment]] = []  # Each with the segment to return to.
        self.turns: dict[Block, int] = {}  # How often it has gone round each loop, by header, since entering it.
        self.is_discarded = False  # A fragment that goes on after this is a helper, and writes nothing.
        self.is_excused = self.number in device.excused
        self.taint = 0  # Of all that it writes, in the reference, after undefined behaviour.
        self.objects: dict[object, object] = {}  # State that is no value, such as a ray query's.
        self.watcher: Watcher | None = None

    def progress(self, instruction: Instruction) -> tuple[int, ...]:
        """Equal for invocations that run an instruction together, and greater for one that has come further."""
        return self.device.program.order.progress([*[call for call, _ in self.calls], instruction], self.turns)

    def note(self, deed: Deed, instruction: Instruction, detail: str = "") -> None:
        if self.device.alarms is not None and deed.is_wrong and not self.is_excused:
            self.device.alarms.append((deed, Witness(instruction, self.number, detail)))
        if deed not in self.device.deeds and not self.is_excused:
            self.device.deeds[deed] = Witness(instruction, self.number, detail)

    def transgress(self, instruction: Instruction, what: str) -> None:
        """Undefined behaviour that seeded inputs often cause, and that a robust device survives."""
        if self.device.inputs.survives_overruns:
            self.note(Deed(UNDEFINED_BEHAVIOUR, what, (self.number,)), instruction)
        else:
            self.misbehave(instruction, what)

    def misbehave(self, instruction: Instruction, what: str, taint: int = 0) -> None:
        """Undefined behaviour, after which anything may happen. `taint` is that of the value to blame."""
        device, deed = self.device, Deed(UNDEFINED_BEHAVIOUR, what, (self.number,))
        first = device.lost.get(self.number)
        # What follows from the first is not worth a word, unless that was a branch which may prove harmless.
        if (first is None or first[0] == UNDEFINED_BRANCH) and deed not in device.deeds and not self.is_excused:
            self.note(deed, instruction, device.program.describe_origin(taint))
            device.lost.setdefault(self.number, (what, device.deeds[deed]))
            if device.is_reference and not self.taint:
                self.taint = device.program.taint(instruction)

    def announce(self, event: Event) -> None:
        if not self.is_discarded:
            self.device.events.setdefault(self.number, []).append(event)

    def use(self, use: Use, instruction: Instruction) -> None:
        if use not in self.device.uses and not self.is_excused:
            self.device.uses[use] = Witness(instruction, self.number)

    def races(self, shadow: Shadow, place: int, instruction: Instruction, writes: bool, is_atomic: bool) -> bool:
        """Notes an access, and says whether its value has to count as undefined."""
        device = self.device
        rival = shadow.access(self.agent, device.clock, place, writes, is_atomic)
        if rival is None or rival.number in device.excused:
            return False
        deed = Deed(DATA_RACE, f"has a data race on {shadow.name}")
        if deed not in device.deeds or device.alarms is not None:
            scope = SCOPE_NAMES[self.agent.distance(rival)]
            self.note(deed, instruction, f", between invocations {rival.number} and {self.number} of a {scope}")
        return device.spoils_races
