"""Replaces three of AMD's extensions with core and Khronos instructions."""

from __future__ import annotations

from pellucid.editing.contents import nodes_of
from pellucid.editing.editor import Editor
from pellucid.editing.globals import (
    add_global,
    outdate_interfaces,
    remove_extensions,
    remove_imports,
    require_capability,
    require_extension,
    set_features,
)
from pellucid.errors import UnsupportedError
from pellucid.hints import Final
from pellucid.ir.module import VERSION_1_3
from pellucid.ir.nodes import Instruction, Type
from pellucid.semantics.floats import float_to_bits
from pellucid.spirv.enums import BuiltIn, Capability, Decoration, ExecutionModel, ExecutionScope, StorageClass
from pellucid.spirv.grammar import core_instructions, extended_instructions
from pellucid.spirv.opcodes import Glsl, Op

_BALLOT: Final = "SPV_AMD_shader_ballot"
_EXTENSIONS: Final = [_BALLOT, "SPV_AMD_gcn_shader", "SPV_AMD_shader_trinary_minmax"]
_MIN_MAX_CLAMP: Final = {
    "F": (Glsl.F_MIN, Glsl.F_MAX, Glsl.F_CLAMP),
    "U": (Glsl.U_MIN, Glsl.U_MAX, Glsl.U_CLAMP),
    "S": (Glsl.S_MIN, Glsl.S_MAX, Glsl.S_CLAMP),
}
# In the order of both OpGroupIAdd to OpGroupSMax and their NonUniformAMD forms.
_REDUCTIONS: Final = [
    Op.GROUP_NON_UNIFORM_I_ADD, Op.GROUP_NON_UNIFORM_F_ADD, Op.GROUP_NON_UNIFORM_F_MIN, Op.GROUP_NON_UNIFORM_U_MIN,
    Op.GROUP_NON_UNIFORM_S_MIN, Op.GROUP_NON_UNIFORM_F_MAX, Op.GROUP_NON_UNIFORM_U_MAX, Op.GROUP_NON_UNIFORM_S_MAX,
]  # fmt: skip


def replace_amd_extensions(editor: Editor) -> None:
    """Rewrites the instructions of the ballot, GCN and trinary min-max extensions, and removes those extensions.

    Subgroup instructions raise the module to SPIR-V 1.3. A reduction over a workgroup has no such form, and stays.
    Debug info: the new instructions take the line of the old one, and variables keep their values.
    """
    module = editor.module
    rewriter = _Rewriter(editor)
    has_ballot = _BALLOT in module.extensions
    removed = _EXTENSIONS
    uses_groups = False
    for node in nodes_of(module):
        reduction = _portable_reduction(node.opcode) if has_ballot else 0
        if node.opcode == Op.EXT_INST and node.operands[0].operands[0].name in _EXTENSIONS:
            rewriter.rewrite_extended(node)
        elif reduction and node.operands[0].is_number and node.operands[0].number == ExecutionScope.SUBGROUP:
            rewriter.rewrite_reduction(node, reduction)
        elif has_ballot and node.opcode in core_instructions().by_value:
            uses_groups = uses_groups or "Groups" in core_instructions().by_value[node.opcode].capabilities
            if reduction:
                editor.remark(node, f"kept {_BALLOT} for a reduction over more than a subgroup", missed=True)
                removed = [name for name in _EXTENSIONS if name != _BALLOT]
    if has_ballot and not uses_groups:
        set_features(editor, [each for each in module.capabilities if each != Capability.GROUPS], module.extensions)
    remove_imports(editor, [item for item in module.imports if item.operands[0].name in _EXTENSIONS])
    remove_extensions(editor, removed)


def _portable_reduction(opcode: int) -> int:
    """0 for an instruction that is no group reduction."""
    for first in (Op.GROUP_I_ADD, Op.GROUP_I_ADD_NON_UNIFORM_AMD):
        if first <= opcode < first + len(_REDUCTIONS):
            return _REDUCTIONS[opcode - first]
    return 0


class _Rewriter:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._module = editor.module
        self._word = editor.module.integer_type(32, False)
        self._bool = editor.module.bool_type()
        self._subgroup = editor.module.unsigned(ExecutionScope.SUBGROUP)
        self._anchor = self._subgroup  # The instruction being replaced.
        self._built_ins = {item.decoration(Decoration.BUILT_IN): item for item in editor.module.variables()}

    def rewrite_reduction(self, reduction: Instruction, opcode: int) -> None:
        self._start(reduction)
        self._require(Capability.GROUP_NON_UNIFORM_ARITHMETIC)
        self._editor.rewrite(reduction, opcode, reduction.operands)

    def rewrite_extended(self, old: Instruction) -> None:
        self._start(old)
        name = extended_instructions(old.operands[0].operands[0].name or "").by_value[old.operands[1].number].name
        operands = old.operands[2:]
        if name == "SwizzleInvocationsAMD":
            new = self._read_lane(operands[0], self._lane_in_quad(operands[1]))
        elif name == "SwizzleInvocationsMaskedAMD":
            new = self._read_lane(operands[0], self._masked_lane(operands[1]))
        elif name == "WriteInvocationAMD":
            is_chosen = self._emit(Op.I_EQUAL, self._bool, self._own_lane(), operands[2])
            new = self._select(is_chosen, operands[1], operands[0])
        elif name == "MbcntAMD":
            new = self._count_lower_lanes(operands[0])
        elif name == "TimeAMD":
            require_extension(self._editor, "SPV_KHR_shader_clock")
            require_capability(self._editor, Capability.SHADER_CLOCK_KHR)
            new = self._emit(Op.READ_CLOCK_KHR, old.type, self._subgroup)
        elif name.startswith("CubeFace"):
            new = self._cube_face(operands[0], name == "CubeFaceIndexAMD")
        else:
            new = self._of_three(name, operands)
        self._editor.replace(old, self._editor.derive(new, [old]))

    def _start(self, old: Instruction) -> None:
        if old.parent.function.frozen:
            raise UnsupportedError("--amd-ext-to-khr has to change a function that must stay as it is")
        self._anchor = old

    def _require(self, capability: int) -> None:
        require_capability(self._editor, capability)
        self._module.version = max(self._module.version, VERSION_1_3)

    def _emit(self, opcode: int, result_type: Type, *operands: Instruction) -> Instruction:
        return self._editor.insert(self._anchor, opcode, result_type, list(operands))

    def _component(self, vector: Instruction, index: int) -> Instruction:
        return self._emit(Op.COMPOSITE_EXTRACT, vector.type.element, vector, self._module.literal(index))

    def _select(self, condition: Instruction, chosen: Instruction, other: Instruction) -> Instruction:
        if chosen.type.is_vector:  # One condition for a whole vector needs SPIR-V 1.4.
            conditions = self._module.vector_type(self._bool, chosen.type.count)
            condition = self._emit(Op.COMPOSITE_CONSTRUCT, conditions, *[condition] * chosen.type.count)
        return self._emit(Op.SELECT, chosen.type, condition, chosen, other)

    def _load_built_in(self, built_in: int, value_type: Type) -> Instruction:
        module = self._module
        variable = self._built_ins.get(built_in)
        if variable is None:
            variable = add_global(self._editor, module.pointer_type(StorageClass.INPUT, value_type))
            self._built_ins[built_in] = variable
            self._editor.decorate(variable, Decoration.BUILT_IN, [built_in])
            # Vulkan demands Flat of a fragment shader's integer inputs, and forbids it on a vertex shader's.
            models = [entry.model for entry in module.entry_points]
            if ExecutionModel.FRAGMENT in models and ExecutionModel.VERTEX not in models:
                self._editor.decorate(variable, Decoration.FLAT)
        outdate_interfaces(self._editor)
        return self._emit(Op.LOAD, variable.type.element, variable)

    def _own_lane(self) -> Instruction:
        self._require(Capability.GROUP_NON_UNIFORM)
        return self._load_built_in(BuiltIn.SUBGROUP_LOCAL_INVOCATION_ID, self._word)

    def _lane_in_quad(self, offsets: Instruction) -> Instruction:
        word = self._word
        lane = self._own_lane()
        place = self._emit(Op.BITWISE_AND, word, lane, self._module.unsigned(3))
        offset = self._emit(Op.VECTOR_EXTRACT_DYNAMIC, offsets.type.element, offsets, place)
        return self._emit(Op.I_ADD, word, self._emit(Op.BITWISE_XOR, word, lane, place), offset)

    def _masked_lane(self, masks: Instruction) -> Instruction:
        """The three masks work on the lane's place in its group of 32."""
        word = self._word
        kept = self._emit(Op.BITWISE_OR, word, self._component(masks, 0), self._module.unsigned(~31))
        lane = self._emit(Op.BITWISE_AND, word, self._own_lane(), kept)
        lane = self._emit(Op.BITWISE_OR, word, lane, self._component(masks, 1))
        return self._emit(Op.BITWISE_XOR, word, lane, self._component(masks, 2))

    def _read_lane(self, value: Instruction, lane: Instruction) -> Instruction:
        """An inactive lane gives zero."""
        module = self._module
        self._require(Capability.GROUP_NON_UNIFORM_BALLOT)
        self._require(Capability.GROUP_NON_UNIFORM_SHUFFLE)
        ballot_type = module.vector_type(self._word, 4)
        active = self._emit(Op.GROUP_NON_UNIFORM_BALLOT, ballot_type, self._subgroup, module.boolean(True))
        is_active = self._emit(Op.GROUP_NON_UNIFORM_BALLOT_BIT_EXTRACT, self._bool, self._subgroup, active, lane)
        theirs = self._emit(Op.GROUP_NON_UNIFORM_SHUFFLE, value.type, self._subgroup, value, lane)
        return self._select(is_active, theirs, module.null(value.type))

    def _count_lower_lanes(self, mask: Instruction) -> Instruction:
        """Works on words, since Vulkan counts the bits of nothing wider."""
        word = self._word
        self._require(Capability.GROUP_NON_UNIFORM_BALLOT)
        lower = self._load_built_in(BuiltIn.SUBGROUP_LT_MASK, self._module.vector_type(word, 4))
        parts = [mask]
        if mask.type.width == 64:
            pair = self._emit(Op.BITCAST, self._module.vector_type(word, 2), mask)
            parts = [self._component(pair, 0), self._component(pair, 1)]
        counts: list[Instruction] = []
        for index, part in enumerate(parts):
            chosen = self._emit(Op.BITWISE_AND, word, part, self._component(lower, index))
            counts.append(self._emit(Op.BIT_COUNT, self._anchor.type, chosen))
        return counts[0] if len(counts) == 1 else self._emit(Op.I_ADD, self._anchor.type, *counts)

    def _of_three(self, name: str, operands: list[Instruction]) -> Instruction:
        """For names such as FMin3AMD and UMid3AMD."""
        least, greatest, clamp = _MIN_MAX_CLAMP[name[0]]
        result_type = self._anchor.type
        first, second, third = operands
        if "Mid" in name:
            low = self._emit(least, result_type, second, third)
            return self._emit(clamp, result_type, first, low, self._emit(greatest, result_type, second, third))
        opcode = least if "Min" in name else greatest
        return self._emit(opcode, result_type, self._emit(opcode, result_type, first, second), third)

    def _cube_face(self, direction: Instruction, wants_index: bool) -> Instruction:
        """Vulkan's cube map face selection, in which z wins a tie, and then y."""
        real = direction.type.element
        axes = [self._component(direction, index) for index in range(3)]
        sizes = [self._emit(Glsl.F_ABS, real, axis) for axis in axes]
        widest = self._emit(Glsl.F_MAX, real, sizes[0], sizes[1])
        tests = [self._emit(Op.F_ORD_LESS_THAN, self._bool, axis, self._real(0.0)) for axis in axes]
        tests.append(self._emit(Op.F_ORD_GREATER_THAN_EQUAL, self._bool, sizes[1], sizes[0]))
        tests.append(self._emit(Op.F_ORD_GREATER_THAN_EQUAL, self._bool, sizes[2], widest))
        if wants_index:
            return self._by_face(tests, [self._real(float(face)) for face in range(6)])
        x, _, z = axes
        minus_x, minus_y, minus_z = [self._emit(Op.F_NEGATE, real, axis) for axis in axes]
        across = self._by_face(tests, [minus_z, z, x, x, x, minus_x])
        down = self._by_face(tests, [minus_y, minus_y, z, minus_z, minus_y, minus_y])
        side = self._emit(Op.F_MUL, real, self._emit(Glsl.F_MAX, real, widest, sizes[2]), self._real(2.0))
        ratios = [self._emit(Op.F_DIV, real, offset, side) for offset in (across, down)]
        coordinates = [self._emit(Op.F_ADD, real, ratio, self._real(0.5)) for ratio in ratios]
        return self._emit(Op.COMPOSITE_CONSTRUCT, self._anchor.type, *coordinates)

    def _by_face(self, tests: list[Instruction], values: list[Instruction]) -> Instruction:
        """`values` is for +x, -x, +y, -y, +z and -z. `tests` says which axes are negative, then if y and z win."""
        by_axis = values[::2]
        for axis in range(3):
            if values[2 * axis + 1] is not by_axis[axis]:
                by_axis[axis] = self._select(tests[axis], values[2 * axis + 1], by_axis[axis])
        return self._select(tests[4], by_axis[2], self._select(tests[3], by_axis[1], by_axis[0]))

    def _real(self, number: float) -> Instruction:
        real = self._anchor.type.scalar
        return self._module.scalar(real, float_to_bits(number, real.width))
