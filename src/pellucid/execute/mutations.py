"""Changes the inputs that a value was computed from, towards the numbers that it was compared with."""

import math
from itertools import cycle, islice
from random import Random
from typing import Final

from pellucid.execute.buffers import byte_size, layout_of
from pellucid.execute.constants import number_of, other_value
from pellucid.execute.coverage import Coverage
from pellucid.execute.inputs import SUBGROUP_SIZE, Inputs
from pellucid.execute.ports import PAYLOADS, ports_in
from pellucid.execute.presentation import scalar_text
from pellucid.execute.probes import is_comparison
from pellucid.execute.program import Binding
from pellucid.execute.state import Device
from pellucid.ir.nodes import Instruction, Type
from pellucid.semantics.floats import float_to_bits
from pellucid.semantics.values import mask_of, to_signed
from pellucid.spirv.enums import BuiltIn, Decoration, StorageClass
from pellucid.spirv.kinds import is_signed_comparison
from pellucid.spirv.opcodes import Op

_PLACES: Final = {
    BuiltIn.GLOBAL_INVOCATION_ID, BuiltIn.WORKGROUP_ID, BuiltIn.NUM_WORKGROUPS, BuiltIn.FRAG_COORD,
    BuiltIn.VERTEX_INDEX, BuiltIn.VERTEX_ID, BuiltIn.LAUNCH_ID_KHR, BuiltIn.LAUNCH_SIZE_KHR,
}  # fmt: skip
_OF_SUBGROUPS: Final = {
    BuiltIn.SUBGROUP_SIZE, BuiltIn.NUM_SUBGROUPS, BuiltIn.SUBGROUP_ID, BuiltIn.SUBGROUP_LOCAL_INVOCATION_ID
}  # fmt: skip
_MEANT_FOR_ALL: Final = (BuiltIn.LOCAL_INVOCATION_ID, BuiltIn.LOCAL_INVOCATION_INDEX, BuiltIn.INVOCATION_ID)
_MEASURING: Final = (Op.IMAGE_QUERY_SIZE, Op.IMAGE_QUERY_SIZE_LOD, Op.IMAGE_QUERY_LEVELS)
_LARGEST_BUFFER: Final = 1 << 20
_NEAR_CONSTANTS: Final = 8
_LARGEST_BLOCK: Final = 1024
_VALUES_OF_A_PORT: Final = 16
_LARGEST_PLACE: Final = 1 << 16


class Mutation:
    """One change of `inputs`, guided by the run that `device` holds. `sources` are those of a value, nearest first."""

    def __init__(
        self, inputs: Inputs, device: Device, coverage: Coverage, sources: list[Instruction], generator: Random
    ) -> None:
        self._coverage = coverage
        self._inputs = inputs
        self._device = device
        self._sources = sources
        self._random = generator
        constants = [number_of(each.number, each.type) for each in sources if each.is_number]
        sizes = [
            device.program.constant(each) for each in sources if each.has(Decoration.SPEC_ID) and each.type.is_integer
        ]
        self._block = max(
            [each for each in [*constants[: 4 * _NEAR_CONSTANTS], *sizes] if 0 < each <= _LARGEST_BLOCK], default=1
        )
        self._constants = [each for each in constants if math.isfinite(each)][:_NEAR_CONSTANTS] or [1]
        self._have: float = 0
        self._want: float = 1
        self._is_modest = False

    def towards(self, test: Instruction) -> None:
        """Aims at another outcome of a comparison or a switch."""
        samples = [sides for key, sides in self._device.outcomes.items() if key[0] is test]
        if not samples:
            return self.modestly()
        scalar, (left, right) = test.operands[0].type.scalar, self._random.choice(samples)
        if test.opcode == Op.SWITCH:
            cases = [each.number for each in test.operands[1:]]
            untried = [case for case in cases if (test, case, False) not in self._device.outcomes]
            right = self._random.choice([*(untried or cases), max(cases, default=0) + 1])
        elif test.operands[0].is_constant or (not test.operands[1].is_constant and self._random.random() < 0.5):
            left, right = right, left
        is_signed = is_comparison(test) and is_signed_comparison(test.opcode)
        self._have, self._want = (
            to_signed(bits, scalar.width) if is_signed else number_of(bits, scalar) for bits in (left, right)
        )
        if not math.isfinite(self._have - self._want):
            self._have, self._want = 0, 1
        return self._apply()

    def modestly(self) -> None:
        """Aims at values that are good as counts, indices and divisors."""
        self._is_modest = True
        self._apply()

    def _apply(self) -> None:
        levers = [each for each in self._sources if self._is_lever(each)]
        exact = [each for each in levers if not self._is_modest and self._gave(each)]
        if exact and self._random.random() < 0.6:
            levers = exact
        count = len(levers) if self._is_modest and self._random.random() < 0.5 else self._random.choice([1, 1, 2, 4])
        chosen = levers if count >= len(levers) else [self._near(levers) for _ in range(count)]
        for lever in dict.fromkeys(chosen):
            if lever.opcode == Op.ARRAY_LENGTH:
                self._change_length(lever)
            elif lever.opcode in _MEASURING:
                self._change_image_size()
            elif lever in self._device.sites:
                self._change_memory(self._device.sites[lever])
            elif lever.has(Decoration.SPEC_ID):
                self._change_constant(lever)
            elif sources := self._coverage.feeders(lever):
                self._change_stage_before(sources)
            else:
                self._change_input(lever)

    def _change_stage_before(self, sources: list[Instruction]) -> None:
        device, coverage = self._device.earlier, self._coverage.earlier
        assert device is not None
        assert coverage is not None
        earlier = Mutation(self._inputs.for_stage_before(), device, coverage, sources, self._random)
        earlier._have, earlier._want, earlier._is_modest = self._have, self._want, self._is_modest
        earlier._apply()

    def _near(self, levers: list[Instruction]) -> Instruction:
        return levers[int(len(levers) * self._random.random() ** 2.5)]

    def _is_lever(self, value: Instruction) -> bool:
        if value in self._device.sites:
            return any(binding not in self._inputs.given for binding, _ in self._device.sites[value])
        if value.has(Decoration.SPEC_ID):
            return value.decoration(Decoration.SPEC_ID) not in self._inputs.given
        if value.opcode != Op.VARIABLE:
            return value in self._device.program.entry.function.parameters and value.type.is_scalar
        is_input = value.type.storage == StorageClass.INPUT or value.type.storage in PAYLOADS
        return is_input and value.decoration(Decoration.BUILT_IN) not in _MEANT_FOR_ALL

    def _gave(self, lever: Instruction) -> bool:
        """Whether it read the very value that was compared."""
        if lever.has(Decoration.SPEC_ID):
            return number_of(self._device.program.constant(lever), lever.type) == self._have
        sites = self._device.sites.get(lever, {}).items()
        return any(offset >= 0 and self._read(binding, offset, kind) == self._have for (binding, offset), kind in sites)

    def _read(self, binding: Binding, offset: int, scalar: Type) -> float:
        data = self._inputs.buffers.get(binding, b"")
        return number_of(int.from_bytes(data[offset : offset + byte_size(scalar)], "little"), scalar)

    def _value(self, old: float, scalar: Type) -> float:
        generator, have, want = self._random, self._have, self._want
        if self._is_modest:
            return generator.uniform(0.05, 1.0) if scalar.is_float else generator.choice([0, 1, 1, 1, 2, 2, 3, 4, 8])
        nudge = generator.choice([0, 0, 1, -1])
        if scalar.is_float:
            want += nudge * (abs(want) or 1.0) * generator.choice([0.01, 0.5])
        else:
            want += nudge
        if old == have and generator.random() < 0.8:
            return want
        constant, old = generator.choice(self._constants), old if math.isfinite(old) else 0
        choices = [
            want,
            want,
            old + want - have,
            old - want + have,
            constant,
            want * constant,
            -old,
            0,
            1,
            2 * want + 2,
        ]
        choices += [old * want / (have or 1), want / (constant or 1), old * generator.choice([0.01, 10, 1000])]
        if scalar.is_float:
            choices += [generator.uniform(-2, 2) * abs(want), generator.random()]
        else:
            shift = int(constant) % scalar.width
            flip = int(have) ^ int(want)
            choices += [int(old) ^ flip, int(old) ^ flip << shift, int(want) << shift, int(old) ^ int(constant), -1]
            choices += [
                generator.randrange(2 * min(abs(int(want)), 1 << 31) + 4),
                generator.choice([16, 64, 256, 1024]),
                # A count is often taken in blocks.
                (abs(want) + 1) * self._block + 1,
                old + self._block,
            ]
        return generator.choice(choices)

    def _bits(self, old: float, scalar: Type) -> int:
        value = self._value(old, scalar)
        value = value if math.isfinite(value) else 0
        if scalar.is_float:
            return float_to_bits(value, scalar.width)
        if isinstance(self._want, float) and scalar.width == 32 and self._random.random() < 0.3:
            return float_to_bits(self._want * self._random.uniform(-2, 2), 32)  # Shaders often load floats as words.
        return int(value != 0) if scalar.is_bool else int(value) & mask_of(scalar.width)

    def _change_memory(self, sites: dict[tuple[Binding, int], Type]) -> None:
        inputs, share = self._inputs, self._random.choice([0.5, 1.0, 1.0])
        chosen = [site for site in sites if site[0] not in inputs.given and self._random.random() < share]
        for binding in dict.fromkeys(binding for binding, _ in chosen):
            if (binding, -1) in sites and binding in inputs.images:  # A change of size drops them all.
                self._change_image(binding)
            elif binding in inputs.buffers:
                self._change_buffer(binding, {at: sites[own, at] for own, at in chosen if own == binding})

    def _change_buffer(self, binding: Binding, places: dict[int, Type]) -> None:
        data, is_even = bytearray(self._inputs.buffers[binding]), self._random.random() < 0.3
        places = {at: kind for at, kind in places.items() if not kind.is_pointer and at + byte_size(kind) <= len(data)}
        if binding in self._inputs.patches:
            places = {at: kind for at, kind in places.items() if at not in self._inputs.patches[binding].scalars}
        common: dict[Type, int] = {}
        for offset, scalar in places.items():
            bits = self._bits(self._read(binding, offset, scalar), scalar)
            bits = common.setdefault(scalar, bits) if is_even else bits
            data[offset : offset + byte_size(scalar)] = bits.to_bytes(byte_size(scalar), "little")
            subject = binding.describe("buffer")
            key = f"{subject} at byte {offset}" if len(places) <= 4 else subject
            self._inputs.changes[key] = scalar_text(bits, scalar) if len(places) <= 4 else "several values"
        self._inputs.buffers[binding] = bytes(data)

    def _change_image(self, binding: Binding) -> None:
        image = self._inputs.images[binding] = self._inputs.images[binding].copy(False)
        scalar = image.shape.scalar
        if scalar.width == image.shape.width:
            texels = [[self._bits(1, scalar) for _ in range(4)] for _ in range(self._random.choice([1, 1, 2, 8]))]
            image.levels = [self._random.choices(texels, k=len(level)) for level in image.levels]
            self._inputs.changes[f"image {binding}"] = "other texels"

    def _change_image_size(self) -> None:
        inputs = self._inputs
        inputs.images = {binding: image for binding, image in inputs.images.items() if binding in inputs.given}
        inputs.image_side = self._random.choice([1, 2, 5, 16, 33, 64])
        inputs.changes["the side of images"] = str(inputs.image_side)

    def _change_length(self, query: Instruction) -> None:
        program, block = self._device.program, query.operands[0].type.element
        for binding, start in self._device.sites[query]:
            data, stride = self._inputs.buffers[binding], layout_of(program, block).stride
            count = min(abs(int(self._want)) + self._random.choice([0, 1, 3]), _LARGEST_BUFFER // stride) or 1
            self._inputs.buffers[binding] = data[:start] + bytes(islice(cycle(data[start:]), count * stride))
            self._inputs.changes[f"the length of buffer {binding}"] = str(count)

    def _change_constant(self, constant: Instruction) -> None:
        scalar, key = constant.type, constant.decoration(Decoration.SPEC_ID)
        old = number_of(self._device.program.constant(constant), scalar)
        value = int(not old) if scalar.is_bool else number_of(self._bits(old, scalar), scalar)
        # Unless it was compared itself, it may be a size.
        is_risky = scalar.is_integer and old != self._have and not 0 < value <= 256
        self._inputs.specialization[key] = other_value(constant, self._random) if is_risky else value

    def _change_input(self, variable: Instruction) -> None:
        inputs, generator, program = self._inputs, self._random, self._device.program
        built_in = variable.decoration(Decoration.BUILT_IN)
        if built_in in _PLACES:
            sizes = [1, 4, 8, 16, self._device.invocations]
            x, y = (int(abs(self._want)) // generator.choice(sizes) % _LARGEST_PLACE for _ in range(2))
            old, reach = inputs.origin, generator.choice([1, 3, 8, 40])
            moved = [max(at + generator.randint(-reach, reach), 0) for at in old]
            aimed = [(x, old[1], old[2]), (old[0], y, old[2]), (x + 1, y + 1, old[2])]
            inputs.origin = generator.choice([*aimed, (moved[0], moved[1], old[2]), (moved[0], moved[1], moved[2] % 4)])
        elif built_in in _OF_SUBGROUPS:
            if SUBGROUP_SIZE not in inputs.given:
                inputs.subgroup_size = generator.choice([4, 8, 16, 32, 64, 128])
                inputs.changes[SUBGROUP_SIZE] = str(inputs.subgroup_size)
        else:
            if variable.opcode == Op.VARIABLE:
                sites = {port.site: port.type for port in ports_in(program, variable)}
            else:
                sites = {("argument", 0, program.entry.function.parameters.index(variable)): variable.type}
            share = generator.choice([0.4, 1.0])
            for site, scalar in sites.items():
                if generator.random() < share and not scalar.is_pointer:
                    values = [self._bits(self._have, scalar) for _ in range(_VALUES_OF_A_PORT)]
                    inputs.ports[site] = values[: generator.choice([1, _VALUES_OF_A_PORT])]
                    inputs.changes[f"input {site[0]}"] = "other values"
