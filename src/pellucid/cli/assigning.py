"""Puts the values that a person gave by name where the shader will find them."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from pellucid.cli.input_values import Assignment, number_for, quoted, spelt_number
from pellucid.execute.buffers import byte_size, layout_of
from pellucid.execute.constants import bits_of, specialization_constants
from pellucid.execute.inputs import Inputs, Patch
from pellucid.execute.locations import Locations
from pellucid.execute.names import Directory, Part, Step, Target, label_of, names_of, swizzle_of
from pellucid.execute.ports import ports_in, stage_variables
from pellucid.execute.presentation import counted
from pellucid.execute.program import ARRAYS, BUFFER_SHIFT, SHARED_BLOCKS, Binding, Program, is_composite
from pellucid.execute.textures import ImageShape, sized_image
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.opcodes import Op

BUFFERS: tuple[int, ...] = (Op.TYPE_STRUCT,)
IMAGES: tuple[int, ...] = (Op.TYPE_IMAGE, Op.TYPE_SAMPLED_IMAGE)
SIZE = re.compile(r"([1-9]\d{0,8})[xX]([1-9]\d{0,8})", re.ASCII)
_LAST_BYTE = 1 << 30  # That an index may name.
_NAMES_LISTED = 24


def constants_by_name(module: Module, locations: Locations) -> dict[str, tuple[int, Instruction]]:
    constants = specialization_constants(module).items()
    return {name: (key, each) for key, each in constants for name in [str(key), *names_of(locations, each)]}


def resource_variables(program: Program) -> list[Instruction]:
    return [each for each, numbers in program.bound.items() if program.resources[numbers[0] - 1][0] != SHARED_BLOCKS]


def resource_at(program: Program, target: Target, given: Assignment) -> tuple[int, tuple[Step, ...]]:
    """The number of the resource that a target lies in, and the path inside that."""
    numbers, path = program.bound[target.variable], target.path
    held = target.variable.type.element
    while held.opcode in ARRAYS:
        count, index = program.count_of(held), path[0] if path and isinstance(path[0], int) else None
        if index is not None and index >= count:
            raise given.refusal(f"`{given.name}` is past the {counted(count, 'descriptor')} of its array")
        each = len(numbers) // count
        numbers, path, held = numbers[(index or 0) * each :][:each], path[index is not None :], held.element
    return numbers[0], path


def find_resource(program: Program, given: Assignment, kinds: tuple[int, ...]) -> int | None:
    """The number of the buffer or image that is named as a whole, or by its only member."""
    for number, (binding, held) in enumerate(program.resources, 1):
        if held.opcode in kinds and given.name in (str(binding), f"{binding}:0") and binding != SHARED_BLOCKS:
            return number
    variables = [each for each in resource_variables(program) if _first_resource(program, each)[1].opcode in kinds]
    for target in _only(Directory(program, variables).find(given.name), program, given):
        number, path = resource_at(program, target, given)
        if _is_whole(program.resources[number - 1][1], path):
            return number
    return None


def resource_names(program: Program, kinds: tuple[int, ...]) -> str:
    found = [(*_first_resource(program, each), label_of(program, each)) for each in resource_variables(program)]
    named = sorted((binding, name) for binding, held, name in found if held.opcode in kinds)
    return ", ".join(f"{name} ({binding})" if name != str(binding) else name for binding, name in named) or "none"


def _first_resource(program: Program, variable: Instruction) -> tuple[Binding, Type]:
    return program.resources[program.bound[variable][0] - 1]


def _is_whole(held: Type, path: tuple[Step, ...]) -> bool:
    return not path or (len(held.members) == 1 and path == (held.member_names.get(0),))


def _only(targets: list[Target], program: Program, given: Assignment) -> list[Target]:
    """Variables that share a binding may share a name too."""
    homes = {_first_resource(program, each)[0] if each in program.bound else each for each, _ in targets}
    if len(homes) > 1:
        labels = [label_of(program, each.variable) for each in targets]
        names = [label if label.endswith(given.name) else f"{label}.{given.name}" for label in labels]
        raise given.refusal(f"`{given.name}` could mean several things", f"Write one of: {', '.join(names)}.")
    return targets[:1]


def _is_file(value: Any) -> bool:
    return isinstance(value, str) and spelt_number(value) is None


def _flat(value: Any) -> list[Any]:
    return [leaf for each in value for leaf in _flat(each)] if isinstance(value, list) else [value]


class Assigner:
    def __init__(self, program: Program, inputs: Inputs, constants: list[str]) -> None:
        self._program = program
        self._inputs = inputs
        self._constants = constants  # Only to suggest them.
        variables = resource_variables(program) + stage_variables(program, StorageClass.INPUT)
        self._directory = Directory(program, variables)

    def assign(self, given: Assignment) -> None:
        program, value = self._program, given.value
        for variable, path in _only(self._directory.find(given.name), program, given):
            held = variable.type.element
            if variable not in program.bound:
                self._set_stage_input(variable, path, given)
            elif held.opcode in ARRAYS and not path and isinstance(value, list) and not _is_numeric(value):
                for index, each in enumerate(value):
                    self.assign(given._replace(name=f"{given.name}[{index}]", value=each))
            else:
                self.set_resource(*resource_at(program, Target(variable, path), given), given)
            return
        if number := find_resource(program, given, BUFFERS + IMAGES):
            self.set_resource(number, (), given)
        elif isinstance(value, dict) and any(name.startswith(f"{given.name}.") for name in self._directory.names):
            for name, each in value.items():
                self.assign(given._replace(name=f"{given.name}.{name}", value=each))
        else:
            names = [name for name in self._directory.names + self._constants if name.isidentifier()]
            near = get_close_matches(given.name, names, 1)
            listed = ", ".join(names[:_NAMES_LISTED] + ["..."] * (len(names) > _NAMES_LISTED))
            advice = f"Did you mean `{near[0]}`?" if near else f"It has: {listed}."
            bare = "It has no names. Use SET:BINDING, `location N` or the id of a constant."
            raise given.refusal(f"the module has nothing called `{given.name}`", advice if names else bare)

    def set_resource(self, number: int, path: tuple[Step, ...], given: Assignment) -> None:
        program, inputs = self._program, self._inputs
        binding, held = program.resources[number - 1]
        if held.opcode in IMAGES and not path:
            self._set_image(binding, held, given)
        elif held.opcode not in BUFFERS:
            advice = "--filter and --address-mode set every sampler." if held.opcode == Op.TYPE_SAMPLER else ""
            raise given.refusal(f"`{given.name}` cannot be given a value", advice)
        elif _is_file(given.value) and _is_whole(held, path):
            from pellucid.cli.arrays import read_buffer  # NumPy is slow to import.

            blocks = [block for own, block in program.resources if own == binding and block.opcode in BUFFERS]
            layouts = [layout_of(program, block) for block in blocks]
            inputs.buffers[binding] = read_buffer(given.path(given.value), binding.describe("buffer"), layouts)
            inputs.patches.pop(binding, None)
            inputs.given.add(binding)
        else:
            whole = Part(program, held, 0, 0).unwrapped()
            self._set_members(binding, self._follow(whole, path, given), given.value, given.name, given)

    def _set_image(self, binding: Binding, image_type: Type, given: Assignment) -> None:
        from pellucid.cli import arrays

        inputs, value, shape = self._inputs, given.value, ImageShape.of(image_type)
        if isinstance(value, str) and (size := SIZE.fullmatch(value)):
            image = sized_image(inputs.random(*binding), image_type, (int(size[1]), int(size[2]), 1))
        elif _is_file(value):
            image = arrays.read_image(given.path(value), shape)
        else:
            image = arrays.written_image(value, f"{given.origin}: `{given.name}`", shape)
        inputs.images[binding] = image
        inputs.given.add(binding)

    def _set_members(self, binding: Binding, part: Part, value: Any, name: str, given: Assignment) -> None:
        inputs = self._inputs
        scalars, size = inputs.patches.get(binding, Patch({}))
        for leaf, own, own_name in self._leaves(part, value, name, given):
            if leaf.type.opcode == Op.TYPE_RUNTIME_ARRAY:
                size = leaf.member(own).offset
                scalars = {offset: content for offset, content in scalars.items() if offset < size}
                inputs.given.add(binding)
            else:
                bits = self._address(leaf, own, own_name, given) if leaf.type.is_pointer else None
                bits = bits_of(number_for(leaf.type, own, own_name, given), leaf.type) if bits is None else bits
                scalars[leaf.offset] = bits.to_bytes(byte_size(leaf.type), "little")
        inputs.patches[binding] = Patch(scalars, size)
        if binding in inputs.buffers:
            inputs.buffers[binding] = inputs.patches[binding].over(inputs.buffers[binding])

    def _address(self, pointer: Part, value: Any, name: str, given: Assignment) -> int:
        """What is given for an address is what it leads to."""
        if value is None:
            return 0
        binding = self._inputs.new_addressed(self._program, pointer.type.element)
        self._set_members(binding, Part(self._program, pointer.type.element, 0, 0).unwrapped(), value, name, given)
        return binding.binding << BUFFER_SHIFT

    def _set_stage_input(self, variable: Instruction, path: tuple[Step, ...], given: Assignment) -> None:
        """A list of more numbers than the input holds has a value for each invocation."""
        program = self._program
        part = self._follow(Part(program, variable.type.element, program.constant(variable)), path, given)
        sites = {port.address: port.site for port in ports_in(program, variable)}
        value, size = self._loaded(given.value, given), program.size_of(part.type)
        is_each = isinstance(value, list) and len(_flat(value)) > size
        is_each = is_each and (size == 1 or all(isinstance(each, list | dict) for each in value))
        found: dict[int, list[float]] = {}
        for index, each in enumerate(value if is_each else [value]):
            for leaf, own, name in self._leaves(part, each, f"{given.name}[{index}]" if is_each else given.name, given):
                found.setdefault(leaf.offset, []).append(number_for(leaf.type, own, name, given))
        self._inputs.stage_values |= {sites[address]: numbers for address, numbers in found.items()}

    def _follow(self, part: Part, path: tuple[Step, ...], given: Assignment, name: str = "") -> Part:
        for step in path:
            while isinstance(step, int) and len(part.type.members) == 1:
                part = part.member(0)
            held, indices = part.type, list[int]()
            if isinstance(step, str) and held.is_vector:
                indices = swizzle_of(step, held.count)
            elif step in part.names:
                indices = [part.names.index(str(step))]
            elif isinstance(step, int) and is_composite(held) and not held.members:
                is_open = held.opcode == Op.TYPE_RUNTIME_ARRAY
                is_inside = part.member(step).offset < _LAST_BYTE if is_open else step < self._program.count_of(held)
                indices = [step] * is_inside
            if len(indices) != 1:
                what = f"member `{step}`" if isinstance(step, str) else f"element {step}"
                advice = f"The members are: {', '.join(part.names)}." if part.names else ""
                raise given.refusal(f"`{name or given.name}`: there is no {what}", advice)
            part = part.member(indices[0])
        return part

    def _loaded(self, value: Any, given: Assignment) -> Any:
        if not (_is_file(value) and value.lower().endswith((".npy", ".npz"))):
            return value
        from pellucid.cli.arrays import read_numbers

        return read_numbers(given.path(value))

    def _leaves(self, part: Part, value: Any, name: str, given: Assignment) -> Iterator[tuple[Part, Any, str]]:
        """Each scalar with its value and its name. A runtime array comes too, with its length, before its scalars."""
        held = part.type
        if not is_composite(held):
            yield part, value, name
            return
        value = self._loaded(value, given)
        if isinstance(value, dict):
            for key, each in value.items():
                step = int(key) if key.isdecimal() and len(key) < 11 else key
                yield from self._leaves(self._follow(part, (step,), given, name), each, f"{name}.{key}", given)
        elif len(held.members) == 1:
            yield from self._leaves(part.member(0), value, name, given)
        elif held.members:
            advice = f"The members are: {', '.join(part.names)}."
            raise given.refusal(f"`{name}` needs an object with its members by name, not {quoted(value)}", advice)
        else:
            elements = self._elements(held, value, name, given)
            if held.opcode == Op.TYPE_RUNTIME_ARRAY:
                yield part, len(elements), name
            for index, each in enumerate(elements):
                yield from self._leaves(part.member(index), each, f"{name}[{index}]", given)

    def _elements(self, held: Type, value: Any, name: str, given: Assignment) -> list[Any]:
        """One number fills a vector or an array, and a flat list is cut into vectors or columns."""
        is_open = held.opcode == Op.TYPE_RUNTIME_ARRAY
        count = 1 if is_open else self._program.count_of(held)
        if not isinstance(value, list):
            if held.opcode == Op.TYPE_MATRIX or value is None or _is_file(value):
                raise given.refusal(f"`{name}` needs a list of numbers, not {quoted(value)}")
            return [value] * count
        size = self._program.size_of(held.element)
        is_flat = size > 1 and not held.element.members and not any(isinstance(each, list | dict) for each in value)
        wanted = size * max(len(value) // size, 1) if is_open else size * count
        if is_flat and len(value) == wanted:
            return [value[start : start + size] for start in range(0, wanted, size)]
        if (is_flat and value) or not (is_open or len(value) == count):
            needs = counted(wanted, "number") if is_flat else counted(count, "value")
            needs = f"a multiple of {size} numbers" if is_open else needs
            raise given.refusal(f"`{name}` needs {needs}, not {len(value):,}")
        return value


def _is_numeric(value: list[Any]) -> bool:
    return all(isinstance(each, int | float) for each in value)
