"""The agreement between an instruction's type and its operands' that passes rely on."""

from __future__ import annotations

from pellucid.analysis.resources import holds_handle
from pellucid.hints import Final
from pellucid.ir.nodes import Function, Instruction, Type
from pellucid.spirv.kinds import (
    is_basic_arithmetic,
    is_bitwise,
    is_call_or_memory_access,
    is_control_flow,
    is_extension_type,
    is_float_comparison,
    is_integer_comparison,
    is_linear_algebra,
    is_logical,
    is_number_conversion,
    is_shift,
    is_texture_type,
    is_uniformly_typed_function,
    rearranges,
)
from pellucid.spirv.opcodes import Op
from pellucid.spirv.roles import is_glsl

_UNDEFINED_LANE: Final = 0xFFFFFFFF


def describe_type(described: Type) -> str:
    """A type as a shader author would say it, with its article."""
    if described.is_vector:
        prefix = "b" if described.is_bool else "i" if described.signed else "u" if described.is_integer else ""
        bits = "" if described.width in (1, 32) else f" of {described.width} bits"
        return f"{'an' if prefix == 'i' else 'a'} {prefix}vec{described.count}{bits}"
    if described.is_scalar:
        name = (
            "a bool"
            if described.is_bool
            else "an int"
            if described.signed
            else "a uint"
            if described.is_integer
            else "a float"
        )
        return name if described.width in (1, 32) else f"{name}{described.width}"
    if described.is_pointer:
        return f"a pointer (%{described.id})"
    return f"a value of type %{described.id}" if described.id else "without a value"


def type_fault(instruction: Instruction, function: Function | None) -> str:
    """The end of a sentence that starts with the instruction's name; empty if all is well."""
    opcode = instruction.opcode
    if is_call_or_memory_access(opcode):
        return _memory_fault(instruction)
    if is_basic_arithmetic(opcode) or is_shift(opcode) or is_bitwise(opcode) or opcode == Op.NOT:
        return _arithmetic_fault(instruction)
    if rearranges(opcode) or opcode == Op.CONSTANT_COMPOSITE:
        return _composite_fault(instruction)
    if is_logical(opcode) or opcode == Op.SELECT or is_integer_comparison(opcode) or is_float_comparison(opcode):
        return _logical_fault(instruction)
    if is_number_conversion(opcode):
        return _conversion_fault(instruction)
    if is_linear_algebra(opcode):
        return _product_fault(instruction)
    if is_glsl(opcode):
        return _library_fault(instruction)
    if opcode == Op.COPY_LOGICAL:
        return "" if _is_alike(instruction.operands[0].type, instruction.type) else _disagrees(instruction, 0)
    if is_control_flow(opcode) and function is not None:
        return _control_fault(instruction, function)
    return ""


def _disagrees(instruction: Instruction, index: int) -> str:
    operand = instruction.operands[index]
    return f"produces {describe_type(instruction.type)}, but its operand %{operand.id} is {describe_type(operand.type)}"


def _needs(operand: Instruction, what: str) -> str:
    return f"needs {what}, but %{operand.id} is {describe_type(operand.type)}"


def _all_match(instruction: Instruction, start: int) -> str:
    for index in range(start, len(instruction.operands)):
        operand = instruction.operands[index]
        if not _is_same(operand.type, instruction.type) or operand is operand.type:
            return _disagrees(instruction, index)
    return ""


def _unless_extension_type(result: Type) -> str:
    """Cooperative matrices and their like have rules of their own."""
    return "" if is_extension_type(result.opcode) else f"cannot produce {describe_type(result)}"


def _conversion_fault(instruction: Instruction) -> str:
    result = instruction.type
    given = instruction.operands[0].type
    if not result.scalar.is_scalar:
        return _unless_extension_type(result)
    return "" if given.count == result.count and given.scalar.is_scalar else _disagrees(instruction, 0)


def _arithmetic_fault(instruction: Instruction) -> str:
    result = instruction.type
    opcode = instruction.opcode
    if not result.scalar.is_scalar:
        return _unless_extension_type(result)
    on_floats = (
        opcode == Op.F_NEGATE or opcode == Op.F_ADD or opcode == Op.F_SUB or opcode == Op.F_MUL or opcode == Op.F_DIV
    ) or (opcode == Op.F_REM or opcode == Op.F_MOD)
    if result.scalar.opcode != (Op.TYPE_FLOAT if on_floats else Op.TYPE_INT):
        return f"cannot produce {describe_type(result)}"
    if on_floats:
        return _all_match(instruction, 0)
    for index in range(len(instruction.operands)):
        given = instruction.operands[index].type
        is_amount = index == 1 and is_shift(opcode)
        if not given.is_integer or given.count != result.count or (given.width != result.width and not is_amount):
            return _disagrees(instruction, index)
    return ""


def _product_fault(instruction: Instruction) -> str:
    if not instruction.type.scalar.is_scalar:
        return _unless_extension_type(instruction.type)
    for index in range(2):
        if instruction.operands[index].type.scalar is not instruction.type.scalar:
            return _disagrees(instruction, index)
    first = instruction.operands[0].type
    second = instruction.operands[1].type
    if instruction.opcode == Op.DOT:
        return "" if first is second and first.count and not instruction.type.count else _disagrees(instruction, 1)
    if instruction.opcode == Op.VECTOR_TIMES_SCALAR or instruction.opcode == Op.MATRIX_TIMES_SCALAR:
        return "" if first is instruction.type and first.count and second.is_scalar else _disagrees(instruction, 0)
    return ""


def _library_fault(instruction: Instruction) -> str:
    opcode = instruction.opcode
    result = instruction.type
    if is_uniformly_typed_function(opcode):
        if not result.scalar.is_scalar:
            return _unless_extension_type(result)
        for index in range(len(instruction.operands)):
            given = instruction.operands[index].type
            if given.count != result.count or given.width != result.width or given.is_integer != result.is_integer:
                return _disagrees(instruction, index)
    return ""


def _logical_fault(instruction: Instruction) -> str:
    operands = instruction.operands
    first = operands[0].type
    if instruction.opcode == Op.SELECT:
        if not first.is_bool or (first.count and first.count != instruction.type.count):
            return _needs(operands[0], "a bool, or one for each component")
        return _all_match(instruction, 1)
    if not instruction.type.is_bool:
        return f"cannot produce {describe_type(instruction.type)}"
    if is_logical(instruction.opcode):
        return _all_match(instruction, 0)
    wanted = Op.TYPE_INT if is_integer_comparison(instruction.opcode) else Op.TYPE_FLOAT
    for index in range(2):
        given = operands[index].type
        if given.scalar.opcode != wanted or given.count != instruction.type.count or given.width != first.width:
            return f"cannot compare %{operands[index].id}, which is {describe_type(given)}"
    return ""


def _memory_fault(instruction: Instruction) -> str:
    opcode = instruction.opcode
    operands = instruction.operands
    if opcode == Op.FUNCTION_CALL:
        return _call_fault(instruction)
    if opcode == Op.VARIABLE:
        if instruction.type.opcode != Op.TYPE_POINTER or instruction.type.storage != operands[0].number:
            return "needs a pointer type of its own storage class"
        return ""
    pointer = operands[0].type
    if not pointer.is_pointer or operands[0] is pointer:
        return _needs(operands[0], "a pointer")
    if pointer.opcode != Op.TYPE_POINTER:
        return ""
    if opcode == Op.LOAD:
        return "" if _is_alike(pointer.element, instruction.type) else _disagrees(instruction, 0)
    if opcode == Op.STORE:
        # Before legalization, HLSL compilers store structs of another but equal type.
        agrees = _is_alike(operands[1].type, pointer.element)
        return (
            ""
            if agrees and operands[1] is not operands[1].type
            else _needs(operands[1], describe_type(pointer.element))
        )
    if opcode == Op.COPY_MEMORY:
        return "" if operands[1].type.is_pointer else _needs(operands[1], "a pointer")
    if opcode != Op.ACCESS_CHAIN and opcode != Op.IN_BOUNDS_ACCESS_CHAIN:
        return ""
    reached = pointer.element
    for position in range(1, len(operands)):
        index = operands[position]
        if index.type.opcode != Op.TYPE_INT or index is index.type:
            return _needs(index, "an integer index")
        if reached.opcode == Op.TYPE_STRUCT and (index.opcode != Op.CONSTANT or index.number >= reached.count):
            return f"indexes a struct of {reached.count} members with %{index.id}, which is none of them"
        if not _has_members(reached):
            return f"indexes into {describe_type(reached)}"
        reached = reached.member(index.number)
    is_right = instruction.type.is_pointer and _is_alike(instruction.type.element, reached)
    return "" if is_right else f"leads to {describe_type(reached)}, which its result type does not point to"


def _has_members(given: Type) -> bool:
    """An image has an `element` too, but nothing can pick from it."""
    return given.count != 0 and not is_texture_type(given.opcode)


def _is_same(first: Type, second: Type) -> bool:
    """Before legalization, the stated type of a pointer or an image is only the HLSL compiler's guess."""
    return first is second or (not first.is_aggregate and _is_alike(first, second))


def _is_alike(first: Type, second: Type) -> bool:
    return first is second or (first.opcode == second.opcode and first.count == second.count and not first.width)


def _may_initialize(given: Type, member: Type) -> bool:
    """In a braced initializer, DXC mixes up a buffer and the pointer to it. Legalization removes such code."""
    is_mixed_up = given.is_pointer != member.is_pointer and holds_handle(given) and holds_handle(member)
    return is_mixed_up or _is_alike(given, member)


def _call_fault(call: Instruction) -> str:
    callee = call.operands[0]
    if not isinstance(callee, Function):
        return f"needs a function, but %{callee.id} is none"
    wanted = callee.signature.members
    if len(wanted) != len(call.operands) - 1:
        return f"passes {len(call.operands) - 1} arguments to a function that takes {len(wanted)}"
    for index in range(len(wanted)):
        argument = call.operands[index + 1]
        if argument is argument.type or not _is_alike(argument.type, wanted[index]):
            return _needs(argument, describe_type(wanted[index]))
    return "" if call.type is callee.type else f"does not have the type that %{callee.id} returns"


def _composite_fault(instruction: Instruction) -> str:
    opcode = instruction.opcode
    operands = instruction.operands
    result = instruction.type
    if opcode == Op.COPY_OBJECT:
        return "" if _is_alike(operands[0].type, result) else _disagrees(instruction, 0)
    if opcode == Op.COMPOSITE_EXTRACT:
        return _path_fault(instruction, 0, result)
    if opcode == Op.COMPOSITE_INSERT:
        return (
            _path_fault(instruction, 1, operands[0].type) if operands[1].type is result else _disagrees(instruction, 1)
        )
    if opcode == Op.VECTOR_SHUFFLE:
        return _shuffle_fault(instruction)
    if opcode == Op.VECTOR_EXTRACT_DYNAMIC:
        return (
            "" if _has_members(operands[0].type) and operands[0].type.element is result else _disagrees(instruction, 0)
        )
    if opcode == Op.VECTOR_INSERT_DYNAMIC:
        return "" if operands[0].type is result and operands[1].type is result.element else _disagrees(instruction, 0)
    if result.count < 0:
        return ""
    count = 0
    for index in range(len(operands)):
        given = operands[index].type
        if result.is_vector and given.is_vector and given.element is result.element and opcode != Op.CONSTANT_COMPOSITE:
            count += given.count
        elif count < result.count and (given is operands[index] or not _may_initialize(given, result.member(count))):
            return _disagrees(instruction, index)
        else:
            count += 1
    if result.count == 0 and result.opcode != Op.TYPE_STRUCT:
        return f"cannot produce {describe_type(result)}"
    is_continued = len(operands) > 65000
    return "" if count == result.count or is_continued else f"has {count} members, but its type has {result.count}"


def _path_fault(instruction: Instruction, composite: int, wanted: Type) -> str:
    reached = instruction.operands[composite].type
    for position in range(composite + 1, len(instruction.operands)):
        index = instruction.operands[position].number
        if 0 <= reached.count <= index or not _has_members(reached):
            return f"has the index {index} into {describe_type(reached)}"
        reached = reached.member(index)
    if len(instruction.operands) == composite + 1:
        return "has no index"
    return "" if _is_alike(reached, wanted) else f"leads to {describe_type(reached)}, not to {describe_type(wanted)}"


def _shuffle_fault(shuffle: Instruction) -> str:
    operands = shuffle.operands
    if not shuffle.type.is_vector:
        return "" if shuffle.type.count < 0 else f"cannot produce {describe_type(shuffle.type)}"
    for index in range(2):
        if operands[index].type.element is not shuffle.type.element or not _has_members(operands[index].type):
            return _disagrees(shuffle, index)
    if len(operands) - 2 != shuffle.type.count:
        return f"picks {len(operands) - 2} components for {describe_type(shuffle.type)}"
    available = operands[0].type.count + operands[1].type.count
    for lane in operands[2:]:
        if lane.number >= available and lane.number != _UNDEFINED_LANE and operands[0].type.count > 0:
            return f"picks component {lane.number} out of {available}"
    return ""


def _control_fault(instruction: Instruction, function: Function) -> str:
    opcode = instruction.opcode
    if opcode == Op.PHI:
        return _all_match(instruction, 0)
    if opcode == Op.BRANCH_CONDITIONAL and instruction.operands[0].type.opcode != Op.TYPE_BOOL:
        return _needs(instruction.operands[0], "a bool")
    if opcode == Op.RETURN_VALUE and not _is_alike(instruction.operands[0].type, function.type):
        return _needs(instruction.operands[0], describe_type(function.type))
    if opcode == Op.RETURN and function.type.opcode != Op.TYPE_VOID:
        return f"returns nothing from a function that returns {describe_type(function.type)}"
    return ""
