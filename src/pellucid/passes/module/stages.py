"""Passes about what a shader stage allows and how it runs."""

from __future__ import annotations

from pellucid.analysis.calls import CallOrder
from pellucid.analysis.flow import blocks_in_order
from pellucid.editing.contents import code_of
from pellucid.editing.edges import add_block, jump, terminate
from pellucid.editing.editor import Editor
from pellucid.editing.globals import remove_extensions, require_capability, require_extension, set_modes
from pellucid.errors import UsageError
from pellucid.hints import Final
from pellucid.ir.module import VERSION_1_3, Module
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction, Type
from pellucid.spirv.enums import Capability, ExecutionMode, ExecutionModel
from pellucid.spirv.grammar import opcode_name
from pellucid.spirv.kinds import is_from_extension
from pellucid.spirv.layout import instruction_class
from pellucid.spirv.opcodes import Op

_RECONVERGENCE: Final = "SPV_KHR_maximal_reconvergence"
_DERIVATIVE_MODES: Final = [ExecutionMode.DERIVATIVE_GROUP_QUADS_KHR, ExecutionMode.DERIVATIVE_GROUP_LINEAR_KHR]
_MODELS_WITHOUT_BARRIERS: Final = [  # Before SPIR-V 1.3.
    ExecutionModel.VERTEX, ExecutionModel.TESSELLATION_EVALUATION, ExecutionModel.GEOMETRY, ExecutionModel.FRAGMENT,
]  # fmt: skip
_REPACKING: Final = (
    "OpTrace", "OpExecuteCallable", "OpReportIntersection", "OpReorderThread", "OpHitObjectTrace",
    "OpHitObjectExecute", "OpHitObjectReorder",
)  # fmt: skip
_CONSPICUOUS_BITS: Final = 0xDEADBEEF_DEADBEEF


def replace_invalid_opcodes(editor: Editor) -> None:
    """Removes derivatives, implicit-LOD samples and barriers that the stage cannot run. Results become 0xDEADBEEF.

    Requires: all entry points are of one shader stage, and nothing is yet to be linked. Otherwise nothing changes.
    Debug info: a variable shows the constant, which is what the code now computes.
    """
    module = editor.module
    models = list({entry.model: None for entry in module.entry_points})
    if len(models) != 1 or models[0] == ExecutionModel.KERNEL or Capability.LINKAGE in module.capabilities:
        editor.remark(None, "replaced nothing, since the module is not for exactly one shader stage", missed=True)
        return
    has_derivatives = models[0] == ExecutionModel.FRAGMENT or any(
        mode.operands[1].number in _DERIVATIVE_MODES for mode in module.modes
    )
    has_barriers = module.version >= VERSION_1_3 or models[0] not in _MODELS_WITHOUT_BARRIERS
    for instruction in code_of(module):
        opcode = instruction.opcode
        is_valid = has_barriers if opcode == Op.CONTROL_BARRIER else has_derivatives or not _needs_derivatives(opcode)
        if is_valid:
            continue
        editor.remark(instruction, f"removed an {opcode_name(opcode)}, which this stage cannot run")
        if instruction.type is NO_TYPE:
            editor.erase(instruction)
        else:
            editor.replace(instruction, _conspicuous(module, instruction.type))


def _needs_derivatives(opcode: int) -> bool:
    kind = instruction_class(opcode)
    is_implicit = kind == "Image" and opcode_name(opcode).endswith("ImplicitLod")
    return is_implicit or kind == "Derivative" or opcode == Op.IMAGE_QUERY_LOD


def _conspicuous(module: Module, result_type: Type) -> Instruction:
    if result_type.opcode == Op.TYPE_STRUCT:  # A sparse sample's code and texel.
        return module.composite(result_type, [module.splat(part, _CONSPICUOUS_BITS) for part in result_type.members])
    return module.splat(result_type, _CONSPICUOUS_BITS)


def modify_maximal_reconvergence(editor: Editor, argument: str) -> None:
    """Adds the MaximallyReconvergesKHR mode to every entry point, or removes it.

    An entry point on which the mode would be invalid, such as one that traces rays, gets a remark instead.
    Debug info: unchanged.
    """
    if argument not in ("add", "remove"):
        raise UsageError(f"--modify-maximal-reconvergence takes add or remove, not `{argument}`")
    module = editor.module
    wanted = module.literal(ExecutionMode.MAXIMALLY_RECONVERGES_KHR)
    if argument == "remove":
        set_modes(editor, [mode for mode in module.modes if mode.operands[1] is not wanted])
        remove_extensions(editor, [_RECONVERGENCE])
        return
    marked = {mode.operands[0] for mode in module.modes if mode.operands[1] is wanted}
    for entry in module.entry_points:
        if entry.function in marked:
            continue
        functions = CallOrder(module, [entry.function]).bottom_up
        obstacle = _obstacle_to_reconvergence(functions)
        if obstacle:
            editor.remark(entry.function, f"`{entry.name}` cannot reconverge maximally: {obstacle}", missed=True)
            continue
        for function in functions:
            _separate_targets(editor, function)
        marked.add(entry.function)
        set_modes(editor, [*module.modes, module.make(Op.EXECUTION_MODE, NO_TYPE, [entry.function, wanted])])
        require_extension(editor, _RECONVERGENCE)
        require_capability(editor, Capability.SHADER)


def _obstacle_to_reconvergence(functions: list[Function]) -> str:
    for function in functions:
        for block in blocks_in_order(function):
            if len(block.predecessors) > 1 and not _may_join(block):
                return "its paths join where no construct says so"
            for instruction in block.instructions():
                if is_from_extension(instruction.opcode) and opcode_name(instruction.opcode).startswith(_REPACKING):
                    return f"{opcode_name(instruction.opcode)} regroups its invocations"
    return ""


def _separate_targets(editor: Editor, function: Function) -> None:
    """The mode forbids a conditional branch with two equal targets."""
    for block in list(function.blocks):
        if block.terminator.opcode == Op.BRANCH_CONDITIONAL and block.successors[0] is block.successors[1]:
            if block.merge is None or block.continue_target is not None:
                jump(editor, block, block.successors[0])
            else:  # Branches to the merge block may still need the construct. A switch would capture breaks.
                targets = [block.successors[0], add_block(editor, function)]
                terminate(editor, block, Op.BRANCH_CONDITIONAL, [editor.module.boolean(True)], targets)


def _may_join(block: Block) -> bool:
    has_role = block.merge_of is not None or block.continue_of is not None or block.continue_target is not None
    return has_role or any(source.terminator.opcode == Op.SWITCH for source in block.predecessors)
