"""The variables of a frame, by scope and by name."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Final

from pellucid.adapter.debuggee import Debuggee
from pellucid.adapter.execution import Execution, Moment
from pellucid.adapter.memory import Memory, tree_of
from pellucid.execute.constants import bits_of
from pellucid.execute.debugger import Debugger, StackFrame
from pellucid.execute.interface import Stage
from pellucid.execute.locations import Identity
from pellucid.execute.names import Directory, Part, label_of, names_of
from pellucid.execute.ports import PAYLOADS, stage_variables
from pellucid.execute.presentation import Presenter
from pellucid.execute.program import SCALAR_SPECIALIZATIONS, Program, innermost
from pellucid.execute.scoping import Scoping
from pellucid.execute.undefined import scalars_of
from pellucid.execute.values import TYPES, UNAVAILABLE, VECTOR, Composite, Opaque, Scalar, Value, composite_of
from pellucid.ir.nodes import Instruction
from pellucid.spirv.enums import ExecutionModel, StorageClass
from pellucid.spirv.opcodes import Op

Entries = dict[str, Callable[[], Value]]

LOCALS, GLOBALS, INPUTS, OUTPUTS, BUFFERS = "Locals", "Globals", "Inputs", "Outputs", "Buffers"
IMAGES, SHARED, CONSTANTS = "Images", "Shared memory", "Constants"
_OUTGOING: Final = (StorageClass.OUTPUT, StorageClass.RAY_PAYLOAD_KHR, StorageClass.CALLABLE_DATA_KHR)
_IN_HLSL: Final = (".hlsl", ".hlsli", ".fx", ".fxh", ".slang", ".usf", ".ush")


class Catalogue:
    """What all frames of a program share."""

    def __init__(self, debuggee: Debuggee) -> None:
        self.debuggee = debuggee
        self.program = program = debuggee.program
        self.debugger = Debugger(program)
        self.stage = Stage(program, debuggee.inputs)
        self.presenter = Presenter(program.locations)
        self.spare = debuggee.inputs.fork()
        self.in_memory = _memory_by_scope(program)
        self.directory = Directory(program, [each for own in self.in_memory.values() for each in own])
        self.constants = _constants(debuggee.original) | _constants(program)
        self.followed = {memory: identity for identity, memory in self.debugger.globals}
        original = debuggee.original
        self.original_directory = Directory(
            original, [each for own in _memory_by_scope(original).values() for each in own]
        )
        self.scoping = Scoping(self.debugger, original.locations)

    @property
    def scopes(self) -> list[str]:
        in_memory = [name for name, own in self.in_memory.items() if own]
        return [LOCALS, *[GLOBALS] * bool(self.scoping.private), *in_memory, *[CONSTANTS] * bool(self.constants)]


def _memory_by_scope(program: Program) -> dict[str, list[Instruction]]:
    shared = [each for each in program.module.variables() if each.type.storage == StorageClass.WORKGROUP]
    resources = [each for each in program.bound if each not in shared]
    blocks = [each for each in resources if innermost(each.type.element).opcode == Op.TYPE_STRUCT]
    return {
        INPUTS: [each for storage in (StorageClass.INPUT, *PAYLOADS) for each in stage_variables(program, storage)],
        OUTPUTS: [each for storage in _OUTGOING for each in stage_variables(program, storage)],
        BUFFERS: blocks,
        IMAGES: [each for each in resources if each not in blocks],
        SHARED: shared,
    }


def _constants(program: Program) -> Entries:
    described = [memory for _, memory in program.locations.globals if memory.opcode != Op.VARIABLE]
    found: Entries = {}
    for each in described + [item for item in program.module.globals if item.opcode in SCALAR_SPECIALIZATIONS]:
        if (content := program.constant(each)) is not None:
            for name in names_of(program.locations, each)[:1]:
                found[name] = partial(_constant, Part(program, each.type), list(scalars_of(content)))
    return found


def _constant(whole: Part, scalars: list[int]) -> Value:
    return tree_of(whole, lambda part: Scalar(part.type, scalars[part.offset]))


class View:
    """One frame of an invocation. The run is asked for only if its memory is looked at."""

    def __init__(
        self, catalogue: Catalogue, moment: Moment, frame: StackFrame | None, execution: Callable[[], Execution]
    ) -> None:
        self._catalogue = catalogue
        self._moment = moment
        self._execution = execution
        self.frame = frame

    @property
    def is_hlsl(self) -> bool:
        return self.frame is not None and self.frame.line.file.lower().endswith(_IN_HLSL)

    @cached_property
    def _memory(self) -> Memory:
        return Memory(self._catalogue.program, self._execution(), self._moment.number, self._catalogue.spare)

    def entries(self, scope: str) -> Entries:
        catalogue = self._catalogue
        if scope in (LOCALS, GLOBALS):
            frame, stop = self.frame, self._moment.stop
            if frame is None or stop is None:
                return {}
            if scope == LOCALS:
                return self._named(catalogue.scoping.locals_in(frame), frame.values)
            return self._named(catalogue.scoping.globals_in(frame), stop.values | frame.values)
        if scope == CONSTANTS:
            return catalogue.constants
        found: Entries = {}
        for variable in catalogue.in_memory[scope]:
            # In DXC an output may have the semantic of an input, and then goes by its longer name.
            own = names_of(catalogue.program.locations, variable)
            unique = (each for each in own if catalogue.directory.find(each)[0].variable is variable)
            name = next(unique, None) or label_of(catalogue.program, variable)
            found[f"{name} (%{variable.id})" if name in found else name] = partial(self._in_memory, variable)
        return found

    def lookup(self, name: str) -> Value | None:
        catalogue = self._catalogue
        for scope in (LOCALS, GLOBALS, CONSTANTS):
            if entry := self.entries(scope).get(name):
                return entry()
        for variable, path in catalogue.directory.find(name)[:1]:
            value = self._in_memory(variable)
            if not path:
                return value
            if len(path) == 1 and isinstance(value, Composite) and path[0] in value.names:
                return value.member(value.names.index(path[0]))
        if position := self._position(name):
            return position
        if not catalogue.directory.find(name) and catalogue.original_directory.find(name):
            return Opaque(f"{UNAVAILABLE} (the optimized shader does not use it)")
        return Scalar(TYPES.integer_type(32, True), self._moment.number) if name == "invocation" else None

    def _position(self, name: str) -> Value | None:
        """A condition may pick an invocation by these, even if the shader does not declare them."""
        stage, number = self._catalogue.stage, self._moment.number
        is_fragment = self._catalogue.program.entry.model == ExecutionModel.FRAGMENT
        if name != ("gl_FragCoord" if is_fragment else "gl_GlobalInvocationID" if stage.is_dispatched else ""):
            return None
        group = stage.group_of(number)
        x, y, z = stage.position(stage.numbers_in(group).index(number), group)
        scalar = TYPES.float_type(32) if is_fragment else TYPES.integer_type(32, False)
        lanes = [x + 0.5, y + 0.5] if is_fragment else [x, y, z]
        return composite_of(VECTOR, [Scalar(scalar, bits_of(each, scalar)) for each in lanes])

    def _in_memory(self, variable: Instruction) -> Value:
        identity = self._catalogue.followed.get(variable)
        if identity and self._moment.stop:
            return self._variable(identity, self._moment.stop.values)
        return self._memory.value(variable)

    def _named(self, everyone: list[Identity], values: dict[Identity, object]) -> Entries:
        """A later variable hides an earlier one, which then gets its line after its name."""
        innermost_of = {each.name: each for each in everyone}
        return {
            each.name if innermost_of[each.name] is each else f"{each.name} (line {each.line})": partial(
                self._variable, each, values
            )
            for each in everyone
        }

    def _variable(self, identity: Identity, values: dict[Identity, object]) -> Value:
        catalogue = self._catalogue
        why = partial(catalogue.debuggee.why_lost, identity, self.frame.line) if self.frame else str
        missing = Opaque(why=why)
        if (shown := values.get(identity)) is None:
            return missing
        return catalogue.presenter.value(catalogue.debugger.variables[identity], shown, missing=missing)
