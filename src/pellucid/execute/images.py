"""Steps for image instructions. An image or a sampler is a handle, and a sampled image is both in one number."""

import math
from collections.abc import Callable
from typing import Any, Final

from pellucid.execute.accesses import READS, WRITES, scope_demands
from pellucid.execute.buffers import OFFSET_MASK, Write
from pellucid.execute.descriptors import uniformity_check
from pellucid.execute.program import BUFFER_SHIFT, Program, Registers, Step
from pellucid.execute.state import Deed, Event, Invocation, Use
from pellucid.execute.textures import CUBE_FACES, Image, ImageShape, Sampler, Texel, cube_face, on_cube_face
from pellucid.execute.undefined import is_defined, likely, scalars_of, spoiled, taint_of
from pellucid.execute.verdict import WRONG_RESULT
from pellucid.ir.nodes import Instruction, Type
from pellucid.semantics.floats import bits_to_float, float_to_bits
from pellucid.semantics.values import mask_of, to_signed
from pellucid.spirv.enums import Dim, ImageOperands
from pellucid.spirv.opcodes import Op

_IMPLICIT_SAMPLES: Final = {
    Op.IMAGE_SAMPLE_IMPLICIT_LOD, Op.IMAGE_SAMPLE_DREF_IMPLICIT_LOD, Op.IMAGE_SAMPLE_PROJ_IMPLICIT_LOD,
    Op.IMAGE_SAMPLE_PROJ_DREF_IMPLICIT_LOD,
}  # fmt: skip
_EXPLICIT_SAMPLES: Final = {
    Op.IMAGE_SAMPLE_EXPLICIT_LOD, Op.IMAGE_SAMPLE_DREF_EXPLICIT_LOD, Op.IMAGE_SAMPLE_PROJ_EXPLICIT_LOD,
    Op.IMAGE_SAMPLE_PROJ_DREF_EXPLICIT_LOD,
}  # fmt: skip
_PROJECTIVE: Final = {
    Op.IMAGE_SAMPLE_PROJ_IMPLICIT_LOD, Op.IMAGE_SAMPLE_PROJ_EXPLICIT_LOD, Op.IMAGE_SAMPLE_PROJ_DREF_IMPLICIT_LOD,
    Op.IMAGE_SAMPLE_PROJ_DREF_EXPLICIT_LOD,
}  # fmt: skip
_COMPARING: Final = {
    Op.IMAGE_SAMPLE_DREF_IMPLICIT_LOD, Op.IMAGE_SAMPLE_DREF_EXPLICIT_LOD, Op.IMAGE_SAMPLE_PROJ_DREF_IMPLICIT_LOD,
    Op.IMAGE_SAMPLE_PROJ_DREF_EXPLICIT_LOD, Op.IMAGE_DREF_GATHER,
}  # fmt: skip
_GATHERS: Final = {Op.IMAGE_GATHER, Op.IMAGE_DREF_GATHER}
_SAMPLING: Final = _IMPLICIT_SAMPLES | _EXPLICIT_SAMPLES | _GATHERS
# Each of these is the other instruction, and also tells whether the texels are resident.
_SPARSE: Final = {
    Op.IMAGE_SPARSE_SAMPLE_IMPLICIT_LOD: Op.IMAGE_SAMPLE_IMPLICIT_LOD,
    Op.IMAGE_SPARSE_SAMPLE_EXPLICIT_LOD: Op.IMAGE_SAMPLE_EXPLICIT_LOD,
    Op.IMAGE_SPARSE_SAMPLE_DREF_IMPLICIT_LOD: Op.IMAGE_SAMPLE_DREF_IMPLICIT_LOD,
    Op.IMAGE_SPARSE_SAMPLE_DREF_EXPLICIT_LOD: Op.IMAGE_SAMPLE_DREF_EXPLICIT_LOD,
    Op.IMAGE_SPARSE_GATHER: Op.IMAGE_GATHER,
    Op.IMAGE_SPARSE_DREF_GATHER: Op.IMAGE_DREF_GATHER,
    Op.IMAGE_SPARSE_FETCH: Op.IMAGE_FETCH,
    Op.IMAGE_SPARSE_READ: Op.IMAGE_READ,
}
_SPARSE_IMPLICIT: Final = {sparse for sparse, plain in _SPARSE.items() if plain in _IMPLICIT_SAMPLES}
IMPLICIT_LOD: Final = {*_IMPLICIT_SAMPLES, *_SPARSE_IMPLICIT, Op.IMAGE_QUERY_LOD}
_VISIBILITY: Final = ImageOperands.MAKE_TEXEL_AVAILABLE | ImageOperands.MAKE_TEXEL_VISIBLE
_DIMENSIONS: Final = (Dim.DIM_1D, Dim.DIM_2D, Dim.DIM_3D, Dim.CUBE, Dim.RECT, Dim.BUFFER, Dim.SUBPASS_DATA)
_OPERAND_COUNTS: Final = {
    ImageOperands.BIAS: 1, ImageOperands.LOD: 1, ImageOperands.GRAD: 2, ImageOperands.CONST_OFFSET: 1,
    ImageOperands.OFFSET: 1, ImageOperands.CONST_OFFSETS: 1, ImageOperands.SAMPLE: 1, ImageOperands.MIN_LOD: 1,
}  # fmt: skip
_GATHER_ORDER: Final = (1, 3, 2, 0)  # Among the four texels of a footprint.


class Handle:
    """The operand by which an instruction reaches an image."""

    def __init__(self, program: Program, instruction: Instruction, action: str, demands: int = 0) -> None:
        self.slot = program.slot(instruction.operands[0])
        self._program = program
        self._instruction = instruction
        self._action = action
        self._demands = demands
        self._check_uniformity = uniformity_check(program, instruction, instruction.operands[0])

    def image(self, invocation: Invocation, handle: int) -> Image | None:
        """None too where a binding is declared with several types, as bindless arrays are, and holds another."""
        if handle <= 0:
            invocation.misbehave(self._instruction, "uses an undefined image", taint_of(handle))
            return None
        handle &= OFFSET_MASK
        binding, image_type = self._program.resources[handle - 1]
        if self._instruction.opcode != Op.IMAGE_TEXEL_POINTER:
            invocation.use(Use(binding, self._action, self._demands), self._instruction)
            if handle in self._program.in_arrays:
                self._check_uniformity(invocation, handle)
        image = invocation.device.image(handle)
        if invocation.device.probes and self._action != WRITES:
            invocation.device.sites.setdefault(self._instruction, {})[binding, -1] = image.shape.scalar
        return image if image.shape.fits(ImageShape.of(image_type)) else None

    def sampler(self, invocation: Invocation, handle: int) -> Sampler:
        own, separate = handle & OFFSET_MASK, handle >> BUFFER_SHIFT
        image, sampler = (self._program.resources[number - 1][0] for number in (own, separate or own))
        invocation.note(Deed(WRONG_RESULT, f"samples image {image} with sampler {sampler}"), self._instruction)
        if separate in self._program.in_arrays:
            self._check_uniformity(invocation, separate)
        return invocation.device.inputs.sampler(sampler)


class Access:
    """The operands of an instruction that reaches texels. `fixed` counts those before the optional ones."""

    def __init__(self, program: Program, instruction: Instruction, fixed: int) -> None:
        operands, opcode = instruction.operands, _SPARSE.get(instruction.opcode, instruction.opcode)
        self.program = program
        self.instruction = instruction
        self.taint = program.taint(instruction)
        self.is_sparse = instruction.opcode in _SPARSE
        self.result_type = instruction.type.members[1] if self.is_sparse else instruction.type
        self.coordinate = operands[1]
        self.extra = operands[2] if fixed > 2 else operands[1]  # The reference, component, texel or sample.
        image_type = operands[0].type
        self.shape = ImageShape.of(image_type.element if image_type.is_pointer else image_type)
        mask, rest = (operands[fixed].number, operands[fixed + 1 :]) if len(operands) > fixed else (0, [])
        if self.shape.dim not in _DIMENSIONS:
            raise program.refuse(instruction, "on this kind of image")
        self.optional: dict[int, list[Instruction]] = {}
        for kind, count in _OPERAND_COUNTS.items():
            if mask & kind:
                self.optional[kind], rest = rest[:count], rest[count:]
        demands = mask & (_VISIBILITY | ImageOperands.NON_PRIVATE_TEXEL)
        demands |= scope_demands(program, rest[0]) if mask & _VISIBILITY else 0
        self.handle = Handle(program, instruction, WRITES if opcode == Op.IMAGE_WRITE else READS, demands)
        self._is_volatile = bool(mask & ImageOperands.VOLATILE_TEXEL)
        if mask & ImageOperands.OFFSETS:
            self.optional[ImageOperands.CONST_OFFSETS] = rest[-1:]
        if instruction.opcode == Op.IMAGE_TEXEL_POINTER and self.shape.is_multisampled:
            self.optional[ImageOperands.SAMPLE] = [self.extra]
        used = [self.coordinate, *(each for group in self.optional.values() for each in group)]
        self._used = [program.slot(each) for each in used]
        # Components past those that the image needs may be anything.
        needed = self.shape.axes + self.shape.has_layers
        if opcode in _SAMPLING:
            needed += (self.shape.dim == Dim.CUBE and self.shape.is_arrayed) + (opcode in _PROJECTIVE)
        self.needed = needed

    def used(self, registers: Registers) -> list[Any]:
        """The values that decide which texels are reached."""
        coordinate, *others = (registers[slot] for slot in self._used)
        return [list(scalars_of(coordinate))[: self.needed], *others]

    def races(self, invocation: Invocation, image: Image, index: int, action: str) -> bool:
        """Notes an access to a storage image, and says whether its value has to count as undefined."""
        if image.shadow is None:
            return False
        is_volatile = self._is_volatile or invocation.registers[self.handle.slot] in self.program.volatile_images
        if is_volatile:
            what = f"{action} {image.shadow.name} at texel {index} as volatile"
            invocation.announce(Event(what, [], self.instruction, image.shadow.name))
        return invocation.races(image.shadow, index, self.instruction, action == WRITES, is_volatile)

    def numbers(self, registers: Registers, operand: Instruction) -> list[Any]:
        return _numbers(registers[self.program.slots[operand]], operand.type)

    def option(self, registers: Registers, kind: int, default: Any = 0) -> Any:
        return self.numbers(registers, self.optional[kind][0])[0] if kind in self.optional else default

    def offset(self, registers: Registers) -> list[int]:
        given = self.optional.get(ImageOperands.CONST_OFFSET) or self.optional.get(ImageOperands.OFFSET)
        return self.numbers(registers, given[0]) if given else [0, 0, 0]

    def gather_offsets(self, registers: Registers) -> list[list[int]]:
        """One for each of the four texels, or none."""
        given = self.optional.get(ImageOperands.CONST_OFFSETS)
        if not given:
            return []
        return [_numbers(each, given[0].type.element) for each in registers[self.program.slots[given[0]]]]

    def find_texel(self, registers: Registers, image: Image) -> tuple[int, int | None]:
        """The level, and the index in it, that integer coordinates name."""
        coordinate, axes = self.numbers(registers, self.coordinate), self.shape.axes
        position = [at + shift for at, shift in zip(coordinate[:axes], self.offset(registers))]
        if self.shape.dim == Dim.SUBPASS_DATA:
            position = [at + own for at, own in zip(position, registers[0].pixel)]
        level, sample = self.option(registers, ImageOperands.LOD), self.option(registers, ImageOperands.SAMPLE)
        index = image.index_of(position, coordinate[axes] if self.shape.has_layers else 0, level, sample)
        return level, index if is_defined(self.used(registers)) else None

    def result(self, texel: Texel) -> Any:
        lanes = [_resize(bits, self.result_type, self.shape.width, self.result_type.width) for bits in texel]
        value = lanes[: self.result_type.count] if self.result_type.is_vector else lanes[0]
        # One texel in four is not resident, as its contents decide.
        return [texel[0] if texel[0] < 0 else int(texel[0] % 4 == 3), value] if self.is_sparse else value


def _numbers(value: Any, value_type: Type) -> list[Any]:
    """Floats that are not finite, for which Vulkan defines no texel, count as zero."""
    scalars = scalars_of(likely(value))
    if not value_type.is_float:
        return [to_signed(bits, value_type.width) for bits in scalars]
    numbers = [bits_to_float(bits, value_type.width) for bits in scalars]
    return [number if math.isfinite(number) else 0.0 for number in numbers]


def _resize(bits: int, scalar: Type, width: int, new_width: int) -> int:
    if bits < 0 or width == new_width:
        return bits
    if scalar.is_float:
        return float_to_bits(bits_to_float(bits, width), new_width)
    return (to_signed(bits, width) if scalar.signed else bits) & mask_of(new_width)


def _combine(program: Program, instruction: Instruction) -> Step:
    result, image, sampler = map(program.slot, [instruction, *instruction.operands])

    def step(registers: Registers) -> None:
        worst = min(registers[image], registers[sampler])
        registers[result] = worst if worst <= 0 else registers[image] | registers[sampler] << BUFFER_SHIFT

    return step


def _separate(program: Program, instruction: Instruction) -> Step:
    result, both = program.slot(instruction), program.slot(instruction.operands[0])
    return lambda registers: registers.__setitem__(result, min(registers[both], registers[both] & OFFSET_MASK))


def _is_resident(program: Program, instruction: Instruction) -> Step:
    result, code = program.slot(instruction), program.slot(instruction.operands[0])

    def step(registers: Registers) -> None:
        registers[result] = ~taint_of(registers[code]) if registers[code] < 0 else int(not registers[code])

    return step


def _read(program: Program, instruction: Instruction) -> Step:
    result, access = program.slot(instruction), Access(program, instruction, 2)

    def step(registers: Registers) -> None:
        invocation, texel = registers[0], None
        if image := access.handle.image(invocation, registers[access.handle.slot]):
            level, index = access.find_texel(registers, image)
            if index is not None and not access.races(invocation, image, index, READS):
                texel = image.texel(index, level)
        registers[result] = access.result(texel or [~(taint_of(access.used(registers)) or access.taint)] * 4)

    return step


def _write(program: Program, instruction: Instruction) -> Step:
    access = Access(program, instruction, 3)
    value, value_type = program.slot(access.extra), access.extra.type

    def step(registers: Registers) -> None:
        invocation = registers[0]
        if invocation.is_discarded:
            return
        image = access.handle.image(invocation, registers[access.handle.slot])
        if image is None or not is_defined(access.used(registers)):
            invocation.misbehave(instruction, "writes to an undefined texel", taint_of(access.used(registers)))
        elif (index := access.find_texel(registers, image)[1]) is None:
            image.dropped += 1
        else:
            width, old = access.shape.width, image.texel(index)
            texel = [_resize(bits, value_type, value_type.width, width) for bits in scalars_of(registers[value])]
            if (access.races(invocation, image, index, WRITES) and texel != old[: len(texel)]) or invocation.taint:
                texel = spoiled(texel, invocation.taint or access.taint)
            image.write(index, texel + old[len(texel) :], Write(value_type, instruction, invocation.number))

    return step


def _texel_pointer(program: Program, instruction: Instruction) -> Step:
    if instruction.type.element.is_vector:
        raise program.refuse(instruction, "to a vector")
    result, access = program.slot(instruction), Access(program, instruction, 3)

    def step(registers: Registers) -> None:
        address = registers[access.handle.slot]
        handle = registers[address] if address > 0 else address
        image = access.handle.image(registers[0], handle)
        index = access.find_texel(registers, image)[1] if image else None
        registers[result] = ~access.taint if index is None else handle << BUFFER_SHIFT | index

    return step


def _query(program: Program, instruction: Instruction) -> Step:
    result, slots = program.slot(instruction), [program.slot(operand) for operand in instruction.operands]
    handle = Handle(program, instruction, "measures")

    def step(registers: Registers) -> None:
        level = registers[slots[1]] if len(slots) > 1 else 0
        image = handle.image(registers[0], registers[handle.slot])
        if image is None or level < 0 or (level >= len(image.levels) and not image.is_boundless):
            answer = [~(taint_of(level) or program.taint(instruction))] * 4
        elif instruction.opcode in (Op.IMAGE_QUERY_LEVELS, Op.IMAGE_QUERY_SAMPLES):
            answer = [len(image.levels) if instruction.opcode == Op.IMAGE_QUERY_LEVELS else image.samples]
        else:
            answer = [*image.size_at(level), image.layers // (CUBE_FACES if image.shape.dim == Dim.CUBE else 1)]
        registers[result] = program.assemble(instruction.type, iter(answer))

    return step


class Sampling:
    """An instruction that samples, gathers, or asks for the level of detail."""

    def __init__(self, program: Program, instruction: Instruction) -> None:
        self.opcode = opcode = _SPARSE.get(instruction.opcode, instruction.opcode)
        self.sampler = Sampler()  # That of the sample in hand.
        self.result = program.slot(instruction)
        self.access = Access(program, instruction, 3 if opcode in _COMPARING or opcode in _GATHERS else 2)

    def __call__(self, registers: Registers, *derivatives: Any) -> None:
        """`derivatives` are those of the coordinate across and down, where the level of detail is implicit."""
        access = self.access
        image = access.handle.image(registers[0], registers[access.handle.slot])
        if image is None:
            registers[self.result] = access.result([~access.taint] * 4)
            return
        registers[0].device.samples += 1
        self.sampler = access.handle.sampler(registers[0], registers[access.handle.slot])
        coordinate = access.numbers(registers, access.coordinate)
        position, layer = self._locate(image, coordinate, coordinate)
        if self.opcode in _GATHERS:
            texel = self._gather(registers, image, position, layer)
        else:
            detail = self._detail(registers, image, coordinate, derivatives) + self.sampler.bias
            level = min(max(detail, access.option(registers, ImageOperands.MIN_LOD), 0.0), len(image.levels) - 1)
            if self.opcode == Op.IMAGE_QUERY_LOD:
                texel = [float_to_bits(level, 32), float_to_bits(detail, 32)]
            else:
                texel = self._filter(registers, image, position, layer, level)
        used = access.used(registers) + [list(scalars_of(each))[: access.needed] for each in derivatives]
        if self.opcode in _COMPARING:
            used.append(registers[access.program.slots[access.extra]])
        registers[self.result] = access.result(
            texel if is_defined(used) else spoiled(texel, taint_of(used) or access.taint)
        )

    def _locate(self, image: Image, coordinate: list[float], centre: list[float]) -> tuple[list[float], int]:
        """The normalized position and the layer. On a cube, `centre` picks the face."""
        shape = image.shape
        is_cube = shape.dim == Dim.CUBE
        axes, faces = (3, CUBE_FACES) if is_cube else (shape.axes, 1)
        layer = 0
        if shape.is_arrayed and len(coordinate) > axes:
            layer = faces * min(max(round(coordinate[axes]), 0), image.layers // faces - 1)
        if is_cube:
            return on_cube_face(cube_face(centre), coordinate[:3]), layer + cube_face(centre)
        return [each / self._divisor(coordinate) for each in coordinate[:axes]], layer

    def _divisor(self, coordinate: list[float]) -> float:
        return (coordinate[self.access.shape.axes] or 1.0) if self.opcode in _PROJECTIVE else 1.0

    def _detail(self, registers: Registers, image: Image, coordinate: list[float], derivatives: Any) -> float:
        access = self.access
        if ImageOperands.LOD in access.optional:
            return float(access.option(registers, ImageOperands.LOD))
        steps = [access.numbers(registers, gradient) for gradient in access.optional.get(ImageOperands.GRAD, [])]
        steps += [_numbers(derivative, access.coordinate.type) for derivative in derivatives]
        here, lengths = self._locate(image, coordinate, coordinate)[0], [0.0]
        for step in steps:
            if ImageOperands.GRAD in access.optional:
                step = [each * self._divisor(coordinate) for each in step]  # Gradients are already projected.
            moved = [at + change for at, change in zip(coordinate, step)] + coordinate[len(step) :]
            there = self._locate(image, moved, coordinate)[0]
            lengths.append(math.hypot(*((far - near) * side for far, near, side in zip(there, here, image.size))))
        detail = math.log2(max(lengths)) if max(lengths) else -math.inf
        return float(detail + access.option(registers, ImageOperands.BIAS))

    def _texels(
        self,
        registers: Registers,
        image: Image,
        position: list[float],
        layer: int,
        level: int,
        is_linear: bool,
        offset: list[int] | None = None,
    ) -> list[tuple[float, Texel]]:
        access = self.access
        clamps = self.sampler.clamps or image.shape.dim == Dim.CUBE
        found = image.footprint(
            position, offset or access.offset(registers), layer, level, is_linear=is_linear, clamps=clamps
        )
        if self.opcode not in _COMPARING:
            return list(found)
        reference = access.numbers(registers, access.extra)[0] / self._divisor(
            access.numbers(registers, access.coordinate)
        )
        depths = [(weight, bits_to_float(likely(texel[0]), 32)) for weight, texel in found]
        greater = self.sampler.compares_greater
        return [(weight, [float_to_bits(float((reference > depth) == greater), 32)]) for weight, depth in depths]

    def _gather(self, registers: Registers, image: Image, position: list[float], layer: int) -> Texel:
        component = 0 if self.opcode in _COMPARING else self.access.numbers(registers, self.access.extra)[0] & 3
        if offsets := self.access.gather_offsets(registers):
            footprints = [self._texels(registers, image, position, layer, 0, True, offset) for offset in offsets]
            return [footprint[0][1][component] for footprint in footprints]
        texels = self._texels(registers, image, position, layer, 0, is_linear=True)
        return [texels[index][1][component] for index in _GATHER_ORDER]

    def _filter(self, registers: Registers, image: Image, position: list[float], layer: int, level: float) -> Texel:
        if not (self.sampler.is_linear and image.shape.scalar.is_float):
            return self._texels(registers, image, position, layer, math.ceil(level + 0.5) - 1, is_linear=False)[0][1]
        low = math.floor(level)
        weighted = [
            (share * weight, texel)
            for each, share in ((low, 1.0 - (level - low)), (low + 1, level - low))
            if share
            for weight, texel in self._texels(registers, image, position, layer, each, is_linear=True)
        ]
        sums = [
            float_to_bits(sum(weight * bits_to_float(likely(texel[index]), 32) for weight, texel in weighted), 32)
            for index in range(len(weighted[0][1]))
        ]
        return sums if is_defined([texel for _, texel in weighted]) else list(spoiled(sums))


COMPILERS: Final[dict[int, Callable[[Program, Instruction], Step]]] = {
    Op.IMAGE_WRITE: _write,
    Op.IMAGE_TEXEL_POINTER: _texel_pointer,
    Op.SAMPLED_IMAGE: _combine,
    Op.IMAGE: _separate,
    Op.IMAGE_SPARSE_TEXELS_RESIDENT: _is_resident,
    **dict.fromkeys([*_SPARSE, *_SAMPLING], Sampling),
    **dict.fromkeys([Op.IMAGE_FETCH, Op.IMAGE_READ, Op.IMAGE_SPARSE_FETCH, Op.IMAGE_SPARSE_READ], _read),
    **dict.fromkeys(
        [Op.IMAGE_QUERY_SIZE, Op.IMAGE_QUERY_SIZE_LOD, Op.IMAGE_QUERY_LEVELS, Op.IMAGE_QUERY_SAMPLES], _query
    ),
}
