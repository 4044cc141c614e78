"""The stage inputs and outputs, buffers, images and shared memory of a run, as values."""

from collections.abc import Callable
from math import prod

from pellucid.adapter.execution import Execution
from pellucid.execute.buffers import OFFSET_MASK, Buffer, byte_size
from pellucid.execute.inputs import Inputs
from pellucid.execute.names import Part
from pellucid.execute.program import (
    ADDRESSED,
    ARRAYS,
    BUFFER_SHIFT,
    SHARED_BASE,
    SHARED_BLOCKS,
    Binding,
    Program,
    is_composite,
)
from pellucid.execute.textures import Image
from pellucid.execute.values import ARRAY, MATRIX, STRUCT, TYPES, VECTOR, Composite, Opaque, Scalar, Value, composite_of
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.grammar import opcode_name
from pellucid.spirv.opcodes import Op

_KINDS = {Op.TYPE_VECTOR: VECTOR, Op.TYPE_MATRIX: MATRIX, Op.TYPE_STRUCT: STRUCT}


def tree_of(part: Part, read: Callable[[Part], Value], size: int = 0) -> Value:
    """`read` gives a scalar, and `size` is where a runtime array ends."""
    held = part.type
    if not is_composite(held):
        return read(part)
    if held.opcode == Op.TYPE_RUNTIME_ARRAY:
        count = max(size - part.offset, 0) // (part.member(1).offset - part.member(0).offset)
    else:
        count = part.program.count_of(held)
    kind = _KINDS.get(held.opcode, ARRAY)
    return Composite(kind, count, lambda index: tree_of(part.member(index), read, size), part.names, held.name or "")


class Memory:
    """As one invocation sees it. What the run has not touched comes from `spare`, so looking changes nothing."""

    def __init__(self, program: Program, execution: Execution, number: int, spare: Inputs) -> None:
        self._program = program
        self._device = execution.device
        self._follower = execution.followers.get(number)
        self._spare = spare

    def value(self, variable: Instruction) -> Value:
        program, held = self._program, variable.type.element
        if variable in program.bound:
            return self._resources(held, program.bound[variable])
        address = program.constant(variable)
        if self._follower is None or address is None:
            return Opaque()
        memory = self._device.shared if address >= SHARED_BASE else self._follower.invocation.registers
        return tree_of(Part(program, held, address % SHARED_BASE), lambda part: Scalar(part.type, memory[part.offset]))

    def _resources(self, held: Type, numbers: list[int]) -> Value:
        if held.opcode in ARRAYS:
            count = self._program.count_of(held)
            each = len(numbers) // count
            return Composite(ARRAY, count, lambda index: self._resources(held.element, numbers[index * each :][:each]))
        binding, resource = self._program.resources[numbers[0] - 1]
        if resource.opcode == Op.TYPE_STRUCT:
            return self._in_buffer(binding, resource)
        if resource.opcode in (Op.TYPE_IMAGE, Op.TYPE_SAMPLED_IMAGE):
            image = self._device.images.get(binding) or self._spare.image(binding, resource)
            sides = [image.samples] * image.shape.is_multisampled + [image.layers] * image.shape.has_layers
            return _texels(image, sides + image.size[::-1], 0)
        return Opaque(f"{opcode_name(resource.opcode).removeprefix('OpType')} at {binding}")

    def _in_buffer(self, binding: Binding, block: Type, start: int = 0) -> Value:
        program, buffer = self._program, self._device.buffers.get(binding)
        if buffer is None and binding == SHARED_BLOCKS:
            buffer = Buffer.for_shared_blocks(program)
        if buffer is None:
            # Only the run's own inputs know where the addresses that it has read lead.
            inputs = self._device.inputs.fork() if binding.set == ADDRESSED else self._spare
            inputs = inputs if binding.set != ADDRESSED or binding.binding in inputs.pointees else self._spare
            buffer = Buffer(binding, inputs.buffer(program, binding, block))

        def read(part: Part) -> Value:
            bits = buffer.read(part.offset, byte_size(part.type))
            if not part.type.is_pointer or bits <= 0:
                return Scalar(part.type, bits)
            return self._in_buffer(Binding(ADDRESSED, bits >> BUFFER_SHIFT), part.type.element, bits & OFFSET_MASK)

        return tree_of(Part(program, block, start, 0).unwrapped(), read, len(buffer.data))


def _texels(image: Image, sides: list[int], start: int) -> Value:
    """Of the first level."""
    if sides:
        return Composite(ARRAY, sides[0], lambda index: _texels(image, sides[1:], start + index * prod(sides[1:])))
    own, width = image.shape.scalar, image.shape.width
    scalar = TYPES.float_type(width) if own.is_float else TYPES.integer_type(width, own.signed)
    return composite_of(VECTOR, [Scalar(scalar, bits) for bits in image.texel(start)])
