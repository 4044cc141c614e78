"""Compares what only a driver or the application acts on: entry points, modes, bindings, layouts and decorations.

What the optimized module no longer declares is no concern here, since a run shows whether it was needed.
"""

from collections.abc import Collection, Iterator
from typing import Final, NamedTuple

from pellucid.execute.buffers import member_place, scalar_places, stride_of
from pellucid.execute.constants import specialization_constants
from pellucid.execute.inputs import Inputs
from pellucid.execute.intents import Intent
from pellucid.execute.interface import Stage
from pellucid.execute.ports import ports_in, stage_variables
from pellucid.execute.presentation import scalar_text
from pellucid.execute.program import ARRAYS, SHARED_BLOCKS, Binding, Program, innermost
from pellucid.execute.verdict import CHANGED_INTERFACE, Fault
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.enums import BuiltIn, Decoration, ExecutionMode, StorageClass
from pellucid.spirv.grammar import enumerant_name, opcode_name
from pellucid.spirv.opcodes import Op

# Those that a run or a name of a port already stands for, and those that only describe.
_SEEN_ELSEWHERE: Final = {
    Decoration.LOCATION, Decoration.COMPONENT, Decoration.BUILT_IN, Decoration.BINDING, Decoration.DESCRIPTOR_SET,
    Decoration.BLOCK, Decoration.BUFFER_BLOCK, Decoration.ROW_MAJOR, Decoration.COL_MAJOR, Decoration.MATRIX_STRIDE,
    Decoration.ARRAY_STRIDE, Decoration.USER_SEMANTIC, Decoration.USER_TYPE_GOOGLE, Decoration.COUNTER_BUFFER,
    Decoration.GLSL_SHARED, Decoration.GLSL_PACKED, Decoration.NON_UNIFORM, Decoration.LINKAGE_ATTRIBUTES,
}  # fmt: skip
_MAY_BE_LOST: Final = {"RelaxedPrecision", "Restrict"}
_MAY_BE_GAINED: Final = {"Aliased", "Coherent", "Volatile"}
_OF_THE_OLD_MODEL: Final = {"Coherent", "Volatile"}
_SIZES: Final = (ExecutionMode.LOCAL_SIZE, ExecutionMode.LOCAL_SIZE_ID)
_SIZE, _STATED_SIZE = "the size of the workgroup", "the mode LocalSize"
_PER_SAMPLE: Final = (BuiltIn.SAMPLE_ID, BuiltIn.SAMPLE_POSITION)


class Part(NamedTuple):
    """One scalar, handle or array of a declaration."""

    type: str
    decorations: frozenset[str]


Parts = dict[str, list[Part]]  # By a name that says where it is. Variables may share a place.


def changed_declarations(original: Program, other: Program, intent: Intent) -> Iterator[Fault]:
    for subject, message in _changes(original, other, intent):
        yield Fault(CHANGED_INTERFACE, f"{subject} {message}", subject=subject.partition(",")[0])


def _changes(original: Program, other: Program, intent: Intent) -> Iterator[tuple[str, str]]:
    before, after = _settings(original), _settings(other)
    maximal = "the mode MaximallyReconvergesKHR"
    # Some entry points cannot take the mode, so only removing it is certain.
    if intent.maximal_reconvergence is False:
        before.pop(maximal, None)
    elif intent.maximal_reconvergence and maximal in after:
        before[maximal] = after[maximal]
    # Where a constant overrides the mode, tools still read the mode. It may only be brought in line.
    if after[_STATED_SIZE] == after[_SIZE]:
        before[_STATED_SIZE] = after[_STATED_SIZE]
    if intent.changes_memory_model:
        before["the memory model"] = before["the memory model"].replace("GLSL450", "Vulkan")
    for name in before | after:
        if before.get(name) != after.get(name) and (name in after or not name.startswith("specialization")):
            yield name, f"is {after.get(name, 'missing')}, but in the original it is {before.get(name, 'missing')}"
    if _shades_samples(original, _used(original)) and not _shades_samples(other, other.entry.interface):
        yield "the shader", "runs for each pixel, but the original runs for each sample"
    if _shades_samples(other, _used(other)) and not _shades_samples(original, original.entry.interface):
        yield "the shader", "runs for each sample, but the original runs for each pixel"
    for are_linked in (False, True) if intent.keeps_interface else (False,):
        old, new = (_stage_parts(program, intent, are_linked) for program in (original, other))
        yield from _changed_parts(old, new, intent, intent.keeps_interface and not are_linked)
    yield from _changed_parts(
        _resource_parts(original, intent), _resource_parts(other, intent), intent, intent.keeps_bindings
    )


def _changed_parts(before: Parts, after: Parts, intent: Intent, keeps_all: bool) -> Iterator[tuple[str, str]]:
    for name, parts in after.items():
        if name not in before:
            if not name.startswith("input") or "location" in name:  # A built-in is there for the asking.
                yield name, "is not in the original"
            continue
        for part in parts:
            differences = [_difference(old, part, intent) for old in before[name]]
            if all(differences):
                yield name, differences[0]
    if keeps_all:
        places = {name.partition(",")[0] for name in after}
        yield from (
            (name, "is gone, though a flag preserves it") for name in before if name.partition(",")[0] not in places
        )


def _difference(old: Part, new: Part, intent: Intent) -> str:
    if old.type != new.type:
        return f"is {new.type}, but in the original it is {old.type}"
    lost = (
        old.decorations - new.decorations - _MAY_BE_LOST - (_OF_THE_OLD_MODEL if intent.changes_memory_model else set())
    )
    gained = new.decorations - old.decorations - _MAY_BE_GAINED
    if intent.reshapes_descriptors:
        gained -= {"RelaxedPrecision"}  # A member of a struct of descriptors takes its own along.
    changes = [f"{verb} {', '.join(sorted(names))}" for verb, names in (("lost", lost), ("gained", gained)) if names]
    return "has " + " and ".join(changes) if changes else ""


def _settings(program: Program) -> dict[str, str]:
    module = program.module
    models = (
        enumerant_name("AddressingModel", module.addressing_model),
        enumerant_name("MemoryModel", module.memory_model),
    )
    found = {"the memory model": " ".join(models), _SIZE: str(Stage(program, Inputs()).shape), _STATED_SIZE: "missing"}
    for mode in module.modes:
        function, kind, *operands = mode.operands
        if function is program.entry.function and kind.number in _SIZES:
            found[_STATED_SIZE] = str([program.constant(each) for each in operands])
        elif function is program.entry.function:
            words = [_type_text(each) if isinstance(each, Type) else str(program.constant(each)) for each in operands]
            name = f"the mode {enumerant_name('ExecutionMode', kind.number)}"
            found[name] = " and ".join(sorted({*filter(None, [found.get(name)]), " ".join(words) or "set"}))
    for key, constant in specialization_constants(module).items():
        default = scalar_text(program.constant(constant), constant.type)
        found[f"specialization constant {key}"] = f"{_type_text(constant.type)} {default}"
    return found


def _used(program: Program) -> set[Instruction]:
    return {operand for instruction in program.order.instructions for operand in instruction.operands}


def _shades_samples(program: Program, variables: Collection[Instruction]) -> bool:
    inputs = [each for each in stage_variables(program, StorageClass.INPUT) if each in variables]
    return any(each.has(Decoration.SAMPLE) or each.decoration(Decoration.BUILT_IN) in _PER_SAMPLE for each in inputs)


def _stage_parts(program: Program, intent: Intent, are_linked: bool) -> Parts:
    parts: Parts = {}
    sides = (StorageClass.INPUT, "input", intent.links_inputs), (StorageClass.OUTPUT, "output", intent.links_outputs)
    for storage, side, links in sides:
        for variable in stage_variables(program, storage):
            whole, own = innermost(variable.type.element), _decorations(variable)
            for port in ports_in(program, variable):
                if port.vertex == 0 and (links and port.is_varying) == are_linked:
                    decorations = own | _decorations(whole) | _decorations(whole, port.member)
                    name = f"{side} {port.name}, component {port.component},"
                    parts.setdefault(name, []).append(Part(_type_text(port.type), decorations))
    return parts


def _resource_parts(program: Program, intent: Intent) -> Parts:
    parts: Parts = {}
    for variable, numbers in program.bound.items():
        own = _decorations(variable)
        for number in numbers if intent.splits else numbers[:1]:
            binding, resource = program.resources[number - 1]
            if binding == SHARED_BLOCKS or binding.element:
                continue
            name = binding.describe("descriptor")
            for suffix, text, inner in _contents(program, variable, resource, intent):
                parts.setdefault(name + suffix, []).append(Part(text, own | inner))
            if not intent.reshapes_descriptors:
                is_unsized = variable.type.element.opcode == Op.TYPE_RUNTIME_ARRAY
                count = "any number" if is_unsized else str(len(numbers))
                parts.setdefault(f"{name}, in its count,", []).append(Part(count, frozenset()))
    return parts


def _contents(
    program: Program, variable: Instruction, resource: Type, intent: Intent
) -> Iterator[tuple[str, str, frozenset[str]]]:
    """Where each part lies in a resource, its type and its decorations."""
    if resource.opcode != Op.TYPE_STRUCT:
        if intent.reshapes_descriptors and resource.opcode == Op.TYPE_SAMPLED_IMAGE:
            resource = resource.element
        if not (intent.reshapes_descriptors and resource.opcode == Op.TYPE_SAMPLER):
            yield "", _type_text(resource), frozenset()
        return
    is_storage = variable.type.storage == StorageClass.STORAGE_BUFFER or resource.has(Decoration.BUFFER_BLOCK)
    yield "", "a storage buffer" if is_storage else "a uniform block", frozenset()
    for index, member in enumerate(resource.members):
        (start, layout), decorations = member_place(program, resource, index), _decorations(resource, index)
        decorations = frozenset(each for each in decorations if not each.startswith("Offset"))
        # The first element of an array stands for the others.
        while member.opcode in ARRAYS:
            yield f", the array at byte {start},", f"of stride {stride_of(program, member, layout)}", frozenset()
            member = member.element
        for offset, scalar in scalar_places(program, member, layout, start):
            yield f", at byte {offset},", _type_text(scalar), decorations


def _decorations(decorated: Instruction, member: int = -1) -> frozenset[str]:
    return frozenset(
        " ".join([enumerant_name("Decoration", each.kind), *[str(operand.number) for operand in each.operands]])
        for each in decorated.annotations or []
        if each.member == member and each.kind not in _SEEN_ELSEWHERE
    )


def _type_text(declared: Instruction) -> str:
    if not isinstance(declared, Type):
        return str(declared.number)
    if declared.is_pointer:
        return "an address"
    if declared.is_scalar:
        kind = "float" if declared.opcode == Op.TYPE_FLOAT else "int" if declared.signed else "uint"
        return "bool" if declared.is_bool else f"{kind}{declared.width}"
    # Whether an image holds depths is only a hint.
    operands = [each for index, each in enumerate(declared.operands) if (declared.opcode, index) != (Op.TYPE_IMAGE, 2)]
    return " ".join([opcode_name(declared.opcode), *map(_type_text, operands)])


def binding_conflicts(program: Program) -> list[Binding]:
    """The bindings at which the code uses more than one variable."""
    used = _used(program)
    places = [program.resources[numbers[0] - 1][0] for variable, numbers in program.bound.items() if variable in used]
    return sorted({place for place in places if place.set >= 0 and places.count(place) > 1})
