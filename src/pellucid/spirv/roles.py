"""What part each core opcode plays in a module, and so where it may stand."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.spirv import layout as layouts
from pellucid.spirv.opcodes import GLSL_BASE, Op

_MOST_EXTENDED: Final = 0x10000  # Instructions in one extended set.


class Role:
    UNKNOWN: Final = 0  # The grammar lacks it.
    TYPE: Final = 1
    DECLARATION: Final = 2  # It stands outside blocks.
    CODE: Final = 3  # It stands only in blocks.
    ANYWHERE: Final = 4
    STRUCTURE: Final = 5  # It names blocks: a phi, a merge instruction, a label or a branch.
    EXIT: Final = 6  # It ends a block, and has no successor.


_STRUCTURE: Final = {
    Op.PHI, Op.LOOP_MERGE, Op.SELECTION_MERGE, Op.LABEL, Op.BRANCH, Op.BRANCH_CONDITIONAL, Op.SWITCH,
}  # fmt: skip
_EXITS: Final = {
    Op.KILL, Op.RETURN, Op.RETURN_VALUE, Op.UNREACHABLE, Op.TERMINATE_INVOCATION, Op.IGNORE_INTERSECTION_KHR,
    Op.TERMINATE_RAY_KHR, Op.EMIT_MESH_TASKS_EXT, Op.ABORT_KHR,
}  # fmt: skip
_CONTINUATIONS: Final = {
    Op.TYPE_STRUCT_CONTINUED_INTEL, Op.CONSTANT_COMPOSITE_CONTINUED_INTEL, Op.SPEC_CONSTANT_COMPOSITE_CONTINUED_INTEL,
    Op.COMPOSITE_CONSTRUCT_CONTINUED_INTEL,
}  # fmt: skip
_FUNCTION_FRAME: Final = {Op.FUNCTION, Op.FUNCTION_PARAMETER, Op.FUNCTION_END}
_DECLARATION_CLASSES: Final = {
    "Annotation", "Constant-Creation", "Debug", "Extension", "Mode-Setting", "Type-Declaration",
}  # fmt: skip
_CODE_CLASSES: Final = {
    "Arithmetic", "Atomic", "Barrier", "Bit", "Composite", "Control-Flow", "Conversion", "Derivative", "Image",
    "Memory", "Primitive", "Relational_and_Logical",
}  # fmt: skip
_core_roles: Final = [-1] * layouts.FIRST_EXTENSION
_roles: Final[dict[int, int]] = {}


def role_of(opcode: int) -> int:
    if opcode < layouts.FIRST_EXTENSION:
        if _core_roles[opcode] < 0:
            _core_roles[opcode] = _find_role(opcode)
        return _core_roles[opcode]
    role = _roles.get(opcode)
    if role is None:
        role = _roles[opcode] = _find_role(opcode)
    return role


def _find_role(opcode: int) -> int:
    layout = layouts.CORE.find(opcode)
    if layout is None:
        return Role.UNKNOWN
    if opcode in _STRUCTURE:
        return Role.STRUCTURE
    if opcode in _EXITS:
        return Role.EXIT
    if opcode == Op.VARIABLE or opcode == Op.UNTYPED_VARIABLE_KHR:
        return Role.ANYWHERE
    kind = layouts.instruction_class(opcode)
    if kind in _CODE_CLASSES or (kind == "Function" and opcode not in _FUNCTION_FRAME):
        return Role.CODE
    is_declaration = kind in _DECLARATION_CLASSES or opcode in _FUNCTION_FRAME
    # The grammar leaves the types of some vendors without a class.
    if layout.has_result and not layout.has_type:
        if kind == "Type-Declaration" or (not is_declaration and opcode_name(opcode).startswith("OpType")):
            return Role.TYPE
    return Role.DECLARATION if is_declaration else Role.ANYWHERE


def continues_another(opcode: int) -> bool:
    """Whether it holds the operands that did not fit in the instruction before it."""
    return opcode in _CONTINUATIONS


def is_glsl(opcode: int) -> bool:
    """Whether it is an opcode that the IR gives to an instruction of GLSL.std.450."""
    return GLSL_BASE <= opcode < GLSL_BASE + _MOST_EXTENDED


def is_core(opcode: int) -> bool:
    """Whether a module spells it as it is, unlike the opcodes that only the IR has."""
    return opcode < GLSL_BASE


def opcode_name(opcode: int) -> str:
    from pellucid.spirv import grammar  # Only errors need names, and the grammar is large.

    return grammar.opcode_name(opcode)
