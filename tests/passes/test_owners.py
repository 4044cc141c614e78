"""What the owners of GPU facts answer, and that no pass can go round them."""

import re

import pytest

import pellucid
from pellucid.analysis.flow import instructions_of
from pellucid.analysis.motion import Sure
from pellucid.analysis.uniformity import Across, Uniformity
from pellucid.analysis.verifier import verify_uses
from pellucid.binary.reader import read_module
from pellucid.editing.blocks import join_successor
from pellucid.editing.editor import Editor
from pellucid.errors import InvalidModuleError
from pellucid.ir.options import Options
from pellucid.spirv.enums import Decoration
from pellucid.spirv.opcodes import Op
from support.tools import ROOT, compile_file, compile_source

SOURCE = ROOT / "src/pellucid"
SHADER = """#version 460
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 64) in;
layout(push_constant) uniform Job { uint n; };
layout(binding = 0) buffer Work { uint results[]; };
void main() {
    uint me = gl_LocalInvocationIndex, x = 0u;
    %s
}
"""


def editor_for(module, flags="--ssa-rewrite"):
    return Editor(read_module(pellucid.optimize(module, passes=f"{flags} --skip-validation")), Options())


def code_of(editor, opcode):
    return [each for each in instructions_of(editor.module.functions[0]) if each.opcode == opcode]


def editor_with(statements):
    return editor_for(compile_source(SHADER % statements, environment="vulkan1.2"))


@pytest.mark.parametrize(
    ("statements", "value", "block"),
    [
        ("results[0] = n + 1u;", Across.DISPATCH, Across.DISPATCH),
        ("results[0] = gl_WorkGroupID.x + n;", Across.WORKGROUP, Across.DISPATCH),
        ("results[0] = subgroupBroadcastFirst(me);", Across.SUBGROUP, Across.DISPATCH),
        ("results[0] = me;", Across.NOTHING, Across.DISPATCH),
        ("if (n > 1u) x = 5u; results[0] = x;", Across.DISPATCH, Across.DISPATCH),
        ("if (me > 1u) x = 5u; results[0] = x;", Across.NOTHING, Across.DISPATCH),
        ("if (me > 1u) results[0] = n;", Across.DISPATCH, Across.NOTHING),
        ("if (me > 1u) return; results[0] = n;", Across.DISPATCH, Across.NOTHING),
        ("while (x < n) x++; results[0] = x;", Across.DISPATCH, Across.DISPATCH),
        ("while (x < me) results[0] = x++;", Across.DISPATCH, Across.NOTHING),
        ("while (x < me) x++; results[0] = x;", Across.NOTHING, Across.DISPATCH),
        ("for (; x < n; x++) if (n > 3u) { if (x == me) break; } results[0] = x;", Across.NOTHING, Across.DISPATCH),
        (
            "for (uint i = 0u; i < n; i++) { results[0] = x; if (i == me) continue; x++; }",
            Across.NOTHING,
            Across.NOTHING,
        ),
    ],
)
def test_uniformity_of_what_is_stored_and_of_its_block(statements, value, block):
    editor = editor_with(statements)
    [store] = code_of(editor, Op.STORE)
    uniformity = Uniformity(editor.module.functions[0], editor.memory)
    assert (uniformity.of(store.operands[1], store.parent), uniformity.of_block(store.parent)) == (value, block)


def test_merged_returns_of_a_relaxed_function_are_relaxed():
    text = """#version 450
    layout(binding = 0) uniform mediump sampler2D detail;
    layout(location = 0) in mediump vec4 base;
    layout(location = 0) out mediump vec4 result;
    mediump vec4 surface() { if (base.a > 0.9) return base; return textureLod(detail, base.xy, 0.0); }
    void main() { result = surface(); }"""
    [phi] = code_of(editor_for(compile_source(text, ".frag"), "-O"), Op.PHI)
    assert phi.has(Decoration.RELAXED_PRECISION)


def test_editor_refuses_a_move_that_motion_forbids():
    editor = editor_with("if (me != 0u) results[0] = n / me;")
    [division] = code_of(editor, Op.U_DIV)
    anchor = editor.module.functions[0].blocks[0].terminator
    with pytest.raises(AssertionError, match="may not run there"):
        editor.move(division, anchor, Sure.MEMORY)
    editor.move(division, anchor, Sure.RUNS)
    assert division.block is anchor.block


def test_editor_refuses_to_join_a_waterfall_with_its_merge_block():
    editor = editor_for(compile_file(ROOT / "tests/files/gpu/waterfall_keeps_its_sample.comp", [], "vulkan1.2"), "-O")
    [sample] = code_of(editor, Op.IMAGE_SAMPLE_EXPLICIT_LOD)
    with pytest.raises(AssertionError, match="may not leave its construct"):
        join_successor(editor, sample.parent)


def test_editor_refuses_to_merge_different_roundings():
    editor = editor_with("results[0] = floatBitsToUint(float(me)) + floatBitsToUint(float(me));")
    first, second = code_of(editor, Op.CONVERT_U_TO_F)
    editor.decorate(second, Decoration.FP_ROUNDING_MODE, [1])
    with pytest.raises(AssertionError, match="compute differently"):
        editor.replace(second, first)


def test_rewritten_instruction_inherits_from_what_it_takes_over():
    editor = editor_with("results[0] = (me + 1u) * 3u;")
    [total], [product] = code_of(editor, Op.I_ADD), code_of(editor, Op.I_MUL)
    editor.decorate(total, Decoration.NON_UNIFORM)
    for kind in (Decoration.RELAXED_PRECISION, Decoration.NO_SIGNED_WRAP):
        editor.decorate(product, kind)
    editor.rewrite(product, Op.I_ADD, list(total.operands))
    assert [annotation.kind for annotation in product.annotations] == [Decoration.NON_UNIFORM]


def test_editor_refuses_an_erased_operand():
    editor = editor_with("x = me + 1u; results[0] = me;")
    [total], [store] = code_of(editor, Op.I_ADD), code_of(editor, Op.STORE)
    editor.erase(total)
    with pytest.raises(AssertionError, match="erased instruction"):
        editor.set_operand(store, 1, total)


def test_verifier_recounts_uses():
    editor = editor_with("x = me + 1u; results[0] = me;")
    verify_uses(editor.module)
    code_of(editor, Op.STORE)[0].operands[1] = code_of(editor, Op.I_ADD)[0]
    with pytest.raises(InvalidModuleError, match="are counted"):
        verify_uses(editor.module)


@pytest.mark.parametrize(
    ("pattern", "homes"),
    [
        (r"\.annotations = ", ("ir/", "binary/", "editing/", "reduce/")),
        (r"\.changes \+= ", ("editing/",)),
        (r"\b(Op|Glsl)\.[A-Z_0-9]+ <=? |[<>]=? (Op|Glsl)\.", ("spirv/kinds.py",)),
    ],
)
def test_only_the_owner_does_it(pattern, homes):
    files = [
        path.relative_to(SOURCE).as_posix() for path in SOURCE.rglob("*.py") if re.search(pattern, path.read_text())
    ]
    assert [name for name in files if name.startswith(homes)]
    assert [name for name in files if not name.startswith(homes)] == []
