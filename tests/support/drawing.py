"""Draws with the stages of a graphics pipeline on lavapipe, on seeded vertices, buffers and images."""

import atexit
from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np

from pellucid.execute.inputs import Inputs
from pellucid.execute.pipelines import with_shared_buffers
from pellucid.execute.ports import Port, ports_of
from pellucid.execute.program import PUSH_CONSTANTS, Binding, EntryKey, Program, read_located
from pellucid.ir.nodes import Instruction, Type
from pellucid.semantics.floats import float_to_bits
from pellucid.spirv.enums import Capability, Decoration, ExecutionMode, ExecutionModel, StorageClass
from pellucid.spirv.opcodes import Op
from pellucid.stages.order import entries_in_order
from support.lavapipe import TIMEOUT_SECONDS, Worker
from support.tools import ToolError

SIDE, TEXTURE_SIDE, VERTICES = 32, 8, 48
STAGES = {
    ExecutionModel.VERTEX: "VERTEX_BIT",
    ExecutionModel.TESSELLATION_CONTROL: "TESSELLATION_CONTROL_BIT",
    ExecutionModel.TESSELLATION_EVALUATION: "TESSELLATION_EVALUATION_BIT",
    ExecutionModel.GEOMETRY: "GEOMETRY_BIT",
    ExecutionModel.TASK_EXT: "TASK_BIT_EXT",
    ExecutionModel.MESH_EXT: "MESH_BIT_EXT",
    ExecutionModel.FRAGMENT: "FRAGMENT_BIT",
}
TOPOLOGIES = {ExecutionMode.INPUT_POINTS: "POINT_LIST", ExecutionMode.INPUT_LINES: "LINE_LIST"}
SHAPES = {0: "1D", 1: "2D", 2: "3D", 3: "CUBE"}
NOT_SET_UP = {
    Capability.PHYSICAL_STORAGE_BUFFER_ADDRESSES: "buffer addresses",
    Capability.FRAGMENT_BARYCENTRIC_KHR: "barycentrics",
    Capability.UNTYPED_POINTERS_KHR: "untyped pointers",
}

WORKER = Worker("drawing_worker.py")
atexit.register(WORKER.stop)


class CannotDrawError(ToolError):
    """The pipeline needs something that this simple application does not set up."""


class Centred(Inputs):
    """Floats around zero on odd seeds, since a product of matrices that are mostly positive shows little."""

    def scalar(self, generator: Random, scalar: Type) -> int:
        if scalar.is_float and self.seed % 2:
            return float_to_bits(generator.uniform(-1, 1), scalar.width)
        return super().scalar(generator, scalar)


class Drawing:
    """What the original stages are drawn with. Any version of them can then be drawn with the same."""

    def __init__(self, modules: list[bytes], seeds: Sequence[int] = (1, 2)) -> None:
        self._programs = programs = [Program(modules[index], key) for index, key in _entries(modules)]
        for capability, name in NOT_SET_UP.items():
            if any(capability in each.module.capabilities for each in programs):
                raise CannotDrawError(name)
        self._outputs = _by_location(ports_of(programs[-1], StorageClass.OUTPUT))
        if not self._outputs:
            raise CannotDrawError("no color output")
        modes = [mode.operands[1].number for each in programs for mode in each.module.modes]
        topology = next((TOPOLOGIES[mode] for mode in modes if mode in TOPOLOGIES), "TRIANGLE_LIST")
        has_patches = any(each.entry.model == ExecutionModel.TESSELLATION_CONTROL for each in programs)
        self._request = {
            "side": SIDE,
            "vertices": VERTICES,
            "topology": "PATCH_LIST" if has_patches else topology,
            "outputs": {location: _format(ports[0].type) for location, ports in self._outputs.items()},
            "scenes": [self._scene(with_shared_buffers(Centred(seed), modules)) for seed in seeds],
        }

    def draw(self, modules: list[bytes]) -> np.ndarray:
        """What the original declares, by scene, pixel and component. Where nothing is drawn it is 0."""
        stages = [(STAGES[key.model], modules[index], key.name) for index, key in _entries(modules)]
        scenes = WORKER.ask(self._request | {"stages": stages}, TIMEOUT_SECONDS)
        ports = [(location, port) for location, own in self._outputs.items() for port in own]
        planes = [
            [np.frombuffer(scene[at], _numpy_type(port.type))[port.component :: 4] for at, port in ports]
            for scene in scenes
        ]
        return np.array(planes, float).transpose(0, 2, 1)

    def _scene(self, inputs: Inputs) -> dict[str, Any]:
        generator = np.random.default_rng(inputs.seed)
        descriptors = {}
        for program in self._programs:
            for variable, numbers in program.bound.items():
                binding, resource = program.resources[numbers[0] - 1]
                if binding == PUSH_CONSTANTS:
                    inputs.buffer(program, binding, resource)
                if binding.set >= 0 and not descriptors.get(binding[:2], ("",))[0].startswith("COMBINED"):
                    kind = _descriptor_type(variable, resource)
                    elements = [
                        _content(inputs, program, binding._replace(element=at), resource) for at in range(len(numbers))
                    ]
                    old_kind, old_elements = descriptors.get(binding[:2], ("", []))
                    if {old_kind, kind} == {"SAMPLER", "SAMPLED_IMAGE"}:  # As HLSL declares a combined one.
                        kind, elements = "COMBINED_IMAGE_SAMPLER", old_elements if kind == "SAMPLER" else elements
                    descriptors[binding[:2]] = kind, elements
        attributes = {
            location: (_format(ports[0].type), _texels(generator, ports[0].type, VERTICES, -1))
            for location, ports in _by_location(ports_of(self._programs[0], StorageClass.INPUT)).items()
        }
        constants = inputs.buffers.get(PUSH_CONSTANTS, b"")
        return {
            "descriptors": descriptors,
            "attributes": attributes,
            "push_constants": constants + bytes(-len(constants) % 4),
        }


def differing_pixels(before: np.ndarray, after: np.ndarray, tolerance: float = 0) -> int:
    return int((~np.isclose(before, after, tolerance, tolerance, equal_nan=True)).any(axis=2).sum())


def drawn_pixels(image: np.ndarray) -> int:
    return int(np.nan_to_num(image).any(axis=2).sum())


def assert_same_pixels(before: list[bytes], after: list[bytes]) -> None:
    """The driver may round otherwise when it interpolates a constant, or fuses other instructions."""
    drawing = Drawing(before)
    expected, actual = drawing.draw(before), drawing.draw(after)
    assert drawn_pixels(expected) > SIDE, "next to nothing was drawn, so comparing the pixels proves nothing"
    count = differing_pixels(expected, actual, 1e-4)
    assert count == 0, f"{count} of {drawn_pixels(expected)} pixels differ on lavapipe"


def _entries(modules: list[bytes]) -> list[tuple[int, EntryKey]]:
    entries = entries_in_order([""] * len(modules), [read_located(data)[0] for data in modules])
    return [(index, EntryKey(entry.name, entry.model)) for index, entry in entries]


def _by_location(ports: list[Port]) -> dict[int, list[Port]]:
    found: dict[int, list[Port]] = {}
    for port in ports:
        if port.built_in < 0 and "index" not in port.name:
            found.setdefault(int(port.name.split()[1]), []).append(port)
    return found


def _numpy_type(scalar: Type) -> str:
    return "f4" if scalar.is_float else "i4" if scalar.signed else "u4"


def _format(scalar: Type) -> str:
    return "R32G32B32A32_" + ("SFLOAT" if scalar.is_float else "SINT" if scalar.signed else "UINT")


def _texels(generator: np.random.Generator, scalar: Type, count: int, least: float) -> bytes:
    values = generator.uniform(least, 1, 4 * count) if scalar.is_float else generator.integers(0, 4, 4 * count)
    return values.astype(_numpy_type(scalar)).tobytes()


def _descriptor_type(variable: Instruction, resource: Type) -> str:
    if resource.opcode == Op.TYPE_STRUCT:
        is_storage = variable.type.storage == StorageClass.STORAGE_BUFFER or resource.has(Decoration.BUFFER_BLOCK)
        return "STORAGE_BUFFER" if is_storage else "UNIFORM_BUFFER"
    if resource.opcode == Op.TYPE_IMAGE:
        return "STORAGE_IMAGE" if resource.operands[5].number == 2 else "SAMPLED_IMAGE"
    if resource.opcode not in (Op.TYPE_SAMPLER, Op.TYPE_SAMPLED_IMAGE):
        raise CannotDrawError("an acceleration structure")
    return "SAMPLER" if resource.opcode == Op.TYPE_SAMPLER else "COMBINED_IMAGE_SAMPLER"


def _content(inputs: Inputs, program: Program, binding: Binding, resource: Type) -> Any:
    if resource.opcode == Op.TYPE_STRUCT:
        return inputs.buffer(program, binding, resource)
    if resource.opcode == Op.TYPE_SAMPLER:
        return None
    image = resource.element if resource.opcode == Op.TYPE_SAMPLED_IMAGE else resource
    scalar, (dimension, _, is_arrayed, is_multisampled) = (
        image.operands[0],
        [each.number for each in image.operands[1:5]],
    )
    assert isinstance(scalar, Type)
    if dimension not in SHAPES or is_multisampled:
        raise CannotDrawError("an input attachment, a texel buffer or a multisampled image")
    shape = SHAPES[dimension]
    size = TEXTURE_SIDE, TEXTURE_SIDE if shape != "1D" else 1, TEXTURE_SIDE if shape == "3D" else 1
    count = int(np.prod(size)) * (6 if shape == "CUBE" else 1) * (1 + is_arrayed)
    data = _texels(np.random.default_rng([inputs.seed, *binding]), scalar, count, 0)
    return _format(scalar), shape + "_ARRAY" * is_arrayed, size, data
