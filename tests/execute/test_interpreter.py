"""The interpreter, against lavapipe and against values worked out from the specification."""

import math
import struct
from pathlib import Path

import numpy as np
import pytest

from pellucid.execute.control import Code
from pellucid.execute.inputs import Inputs
from pellucid.execute.machine import StepLimitError, run
from pellucid.execute.program import PUSH_CONSTANTS, Binding, CannotRunError, Program
from pellucid.execute.state import Device
from pellucid.semantics.floats import bits_to_float
from support.lavapipe import BUFFER_WORDS, are_close_floats, run_compute, seeded_words
from support.shaders import RUNNABLE_SHADERS, compile_shader, shader_name
from support.tools import compile_source

HEAD = """#version 460
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_vote : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
#extension GL_KHR_shader_subgroup_shuffle_relative : enable
#extension GL_KHR_shader_subgroup_clustered : enable
#extension GL_KHR_shader_subgroup_quad : enable
layout(local_size_x = 16, local_size_y = 4) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };
#define id gl_LocalInvocationIndex
#define word src[id]
#define put(n, value) dst[id + 64u * n] = uint(value)
"""


def compute(text: str) -> bytes:
    return compile_source(HEAD + text, environment="vulkan1.2")


def packed(words: list[int]) -> bytes:
    return struct.pack(f"<{len(words)}I", *words)


def interpret(module: bytes, inputs: Inputs | None = None, specialization: dict[int, float] | None = None) -> Device:
    inputs = inputs or Inputs()
    inputs.buffers |= {Binding(0, 0): packed(seeded_words(1)), Binding(0, 1): bytes(4 * BUFFER_WORDS)}
    return run(Code(Program(module, specialization=specialization)), inputs)


def output_of(device: Device) -> list[int]:
    output = device.buffers[Binding(0, 1)]
    assert not output.undefined
    assert not device.undefined_behaviour
    return list(struct.unpack(f"<{BUFFER_WORDS}I", output.data))


def draw(text: str, suffix: str = ".frag") -> list[list[float] | None]:
    """Location 0 of each invocation, with NaN for an undefined component."""
    device = run(
        Code(Program(compile_source(f"#version 460\nlayout(location = 0) out vec4 color;\n{text}", suffix))), Inputs()
    )
    return [
        outputs and [bits_to_float(bits, 32) if bits >= 0 else math.nan for bits, _ in outputs["location 0"].values()]
        for outputs in device.outputs
    ]


def is_rounding(ours: int, theirs: int) -> bool:
    """Where terms cancel, the error is small against the terms and not against the result."""
    first, second = bits_to_float(ours, 32), bits_to_float(theirs, 32)
    return are_close_floats(ours, theirs) or (1e-7 < abs(first) < 1e-3 and abs(first - second) < 1e-6)


@pytest.mark.parametrize("path", RUNNABLE_SHADERS, ids=shader_name)
def test_whole_workgroups_agree_with_lavapipe(path: Path) -> None:
    module = compile_shader(path)
    pairs = zip(output_of(interpret(module)), run_compute(module).output)
    assert [pair for pair in pairs if pair[0] != pair[1] and not is_rounding(*pair)] == []


def test_subgroup_operations_agree_with_lavapipe() -> None:
    module = compute("""
        uint within(uint value) { return subgroupExclusiveAdd(value); }
        void main() {
            put(0, gl_SubgroupSize); put(1, subgroupAdd(word)); put(2, subgroupInclusiveXor(word));
            put(3, subgroupExclusiveMin(int(word))); put(4, subgroupClusteredMax(word, 4)); put(5, subgroupElect());
            put(6, subgroupShuffleXor(word, 3)); put(7, subgroupBroadcast(word, 2));
            put(8, subgroupQuadSwapDiagonal(word)); put(9, subgroupQuadBroadcast(word, 1));
            put(10, subgroupAllEqual(id / 16u)); put(11, subgroupAny(word < 1u << 28));
            uvec4 ballot = subgroupBallot((word & 1u) == 0u || gl_SubgroupInvocationID == 1u);
            put(12, subgroupBallotExclusiveBitCount(ballot)); put(13, subgroupBallotFindMSB(ballot));
            put(14, subgroupInverseBallot(ballot)); put(15, gl_SubgroupLeMask.x); put(16, subgroupMax(vec2(id, 3)).x);
            if (gl_SubgroupInvocationID > 0u) put(17, 1); else put(17, subgroupAdd(5u));
            uint sum = 0u;
            for (uint turn = 0u; turn < (word & 7u); turn++) {
                if ((word >> turn & 8u) == 0u) continue;
                sum = sum * 3u + within(turn + id) + subgroupBroadcastFirst(id);
            }
            put(18, sum); put(19, subgroupAdd(1u));
        }""")
    expected = run_compute(module).output
    assert output_of(interpret(module, Inputs(subgroup_size=expected[0]))) == expected


def test_subgroups_meet_in_the_same_turn_of_nested_loops() -> None:
    module = compute("""
        uint count(uint times) {
            uint sum = 0u;
            for (uint turn = 0u; turn < times; turn++) if ((word >> turn & 1u) == 0u) sum = sum * 5u + subgroupAdd(id);
            return sum;
        }
        void main() {
            uint sum = 0u;
            for (uint outer = 0u; outer < 3u; outer++) {
                if ((word >> outer & 16u) == 0u) continue;
                for (uint inner = 0u; inner < (word >> 8 & 3u); inner++) sum = sum * 3u + count(inner + (id & 3u));
                if ((word >> outer & 4096u) == 0u) sum += subgroupAdd(sum);
            }
            put(0, gl_SubgroupSize); put(1, sum);
        }""")
    expected = run_compute(module).output
    assert output_of(interpret(module, Inputs(subgroup_size=expected[0]))) == expected


def test_narrow_and_wide_types_in_scalar_layout_agree_with_lavapipe() -> None:
    module = compute("""#extension GL_EXT_shader_explicit_arithmetic_types : require
        #extension GL_EXT_scalar_block_layout : require
        #extension GL_EXT_shader_atomic_int64 : require
        struct Item { u8vec3 bytes; i16vec3 shorts; f16vec2 halves; int64_t wide; mat2x3 turns[2]; };
        layout(set = 0, binding = 2, scalar, row_major) buffer Items { uint64_t largest; uint8_t tag; Item items[]; };
        void main() {
            Item item = items[id];
            put(0, item.bytes.z); put(1, int(item.shorts.y)); put(2, item.wide >> 40); put(3, items.length());
            item.bytes += uint8_t(200); item.shorts >>= int16_t(3); item.wide *= item.wide;
            item.halves = f16vec2(id, 0.3);
            items[id + 64u] = item;
            items[id].turns[1][id & 1u] = vec3(id, 1, 2);
            atomicMax(largest, uint64_t(item.wide));
        }""")
    expected = run_compute(module, buffers={(0, 2): seeded_words(5)})
    device = interpret(module, Inputs(buffers={Binding(0, 2): packed(seeded_words(5))}))
    assert output_of(device) == expected.output
    assert device.buffers[Binding(0, 2)].data == packed(expected.buffers[0, 2])


def test_layouts_constants_and_workgroups_agree_with_lavapipe() -> None:
    module = compute("""
        struct Light { vec3 place; float range; mat2 turn; };
        layout(set = 0, binding = 2, std140) uniform Scene {
            float bias[3]; layout(row_major) mat3x2 view; Light lights[2];
        };
        layout(push_constant) uniform Pushed { layout(offset = 4) uint scale; };
        layout(constant_id = 3) const uint count = 2u;
        shared uint total;
        void main() {
            if (id == 0u) total = 0u;
            barrier();
            atomicMax(total, word + gl_WorkGroupID.x);
            barrier();
            uint cells[count + 1u];
            for (uint at = 0u; at <= count; at++) cells[at] = at * scale;
            mat3x2 whole = view;
            Light light = lights[id & 1u];
            float whole_part;
            float sum = bias[id % 3u] + 3.0 * view[id % 3u].x + 5.0 * view[2][id & 1u] + 7.0 * whole[1][0];
            sum += light.range + 11.0 * light.turn[1][0] + 4.0 * modf(2.25, whole_part) + whole_part;
            uint global = gl_GlobalInvocationID.x + 32u * gl_GlobalInvocationID.y;
            dst[global] = uint(sum) + cells[id % (count + 1u)] + total + src.length();
        }""")
    scene = list(struct.unpack("64I", struct.pack("64f", *range(64))))
    pushed = packed([0, 1000])
    expected = run_compute(
        module, uniforms={(0, 2): scene}, push_constants=pushed, specialization={3: packed([5])}, groups=(2, 1, 1)
    )
    inputs = Inputs(buffers={Binding(0, 2): packed(scene), PUSH_CONSTANTS: pushed}, groups=(2, 1, 1))
    assert output_of(interpret(module, inputs, {3: 5})) == expected.output


def test_undefined_values_spread_only_as_far_as_they_matter() -> None:
    module = compute("""void main() {
        uvec2 pair; pair.x = word; uint zero = word >> 16 >> 16;
        put(0, (pair * 3u).x); put(1, pair.y & zero); put(2, (pair * 3u).y); put(3, word << 32u + zero);
    }""")
    output = interpret(module).buffers[Binding(0, 1)]
    assert [output.read(256 * row, 4) >= 0 for row in range(4)] == [True, True, False, False]


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("bool unset; if (unset) put(0, 1);", "branches on an undefined value"),
        ("uint cells[4]; cells[id] = 1u;", "forms a pointer out of bounds"),
    ],
)
def test_undefined_behaviour_is_noticed(body: str, complaint: str) -> None:
    assert interpret(compute(f"void main() {{ {body} }}")).undefined_behaviour.startswith(complaint)


def test_an_endless_loop_hits_the_limit() -> None:
    with pytest.raises(StepLimitError, match="did not finish in 5,000 steps"):
        interpret(compute("void main() { while (word != 1u) barrier(); }"), Inputs(step_limit=5000))


def test_what_cannot_be_run_is_named() -> None:
    module = compute("""#extension GL_AMD_gcn_shader : require
        void main() { put(0, cubeFaceIndexAMD(vec3(word))); }""")
    with pytest.raises(CannotRunError, match="cannot run CubeFaceIndexAMD of SPV_AMD_gcn_shader"):
        interpret(module)


def test_cooperative_matrices_multiply_halves_that_are_packed_in_words() -> None:
    module = compute("""#extension GL_KHR_cooperative_matrix : require
        #extension GL_KHR_memory_scope_semantics : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        #define Matrix(type, use) coopmat<type, gl_ScopeSubgroup, 8, 8, use>
        shared uint tile[32];
        void main() {
            if (id < 32u) tile[id] = packHalf2x16(vec2(2u * id, 2u * id + 1u));
            barrier();
            Matrix(float16_t, 0) rows; Matrix(float16_t, 1) columns;
            coopMatLoad(rows, tile, 0, 4, gl_CooperativeMatrixLayoutRowMajor);
            coopMatLoad(columns, tile, 0, 4, gl_CooperativeMatrixLayoutColumnMajor);
            Matrix(float, 2) sums = coopMatMulAdd(rows, columns, Matrix(float, 2)(1.0));
            coopMatStore(Matrix(uint, 2)(sums * 2.0), dst, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
        }""")
    matrix = np.arange(64).reshape(8, 8)
    assert output_of(interpret(module))[:64] == (2 * (matrix @ matrix.T + 1)).ravel().tolist()


def test_a_ray_query_hits_a_face_of_the_shape_that_it_names() -> None:
    colors = draw("""#extension GL_EXT_ray_query : require
        layout(binding = 0) uniform accelerationStructureEXT scene;
        void main() {
            rayQueryEXT query;
            vec3 direction = vec3(gl_FragCoord.xy - 2.0, 0.7);
            rayQueryInitializeEXT(query, scene, gl_RayFlagsOpaqueEXT, 255u, vec3(0.1), 0.0, direction, 999.0);
            while (rayQueryProceedEXT(query)) {}
            if (rayQueryGetIntersectionTypeEXT(query, true) == 0u) discard;
            vec3 hit = vec3(0.1) + direction * rayQueryGetIntersectionTEXT(query, true);
            vec3 own = abs(rayQueryGetIntersectionWorldToObjectEXT(query, true) * vec4(hit, 1.0));
            color = vec4(own.x + own.y + own.z, rayQueryGetIntersectionBarycentricsEXT(query, true) - own.yz, 0.0);
        }""")
    hits = [color for color in colors if color]
    assert len(hits) > 8
    assert hits == [pytest.approx([1, 0, 0, 0], abs=1e-5)] * len(hits)


def test_derivatives_over_a_quad() -> None:
    colors = draw("""void main() {
        float area = gl_FragCoord.x * gl_FragCoord.y;
        color = vec4(dFdxFine(area), dFdyFine(area), dFdxCoarse(area), fwidthFine(-area));
    }""")
    assert colors[0] == [0.5, 0.5, 0.5, 1.0]
    assert colors[7] == [1.5, 3.5, 0.5, 5.0]


def test_a_demoted_fragment_helps_its_quad_and_a_killed_one_does_not() -> None:
    text = """#extension GL_EXT_demote_to_helper_invocation : enable
        void main() { if (gl_FragCoord.x < 1.0) %s; color = vec4(dFdxFine(gl_FragCoord.x)); }"""
    assert draw(text % "demote")[:2] == [None, [1.0] * 4]
    killed, neighbour = draw(text % "discard")[:2]
    assert killed is None
    assert neighbour
    assert math.isnan(neighbour[0])


@pytest.mark.parametrize(
    ("kind", "sampled", "expected"),
    [
        ("2D", "textureLod(image, vec2(2.5, 1.5) / 8.0, 0.0)", "texelFetch(image, ivec2(2, 1), 0)"),
        (
            "2D",
            "textureLod(image, vec2(0.0, 1.5) / 8.0, 0.0)",
            "(texelFetch(image, ivec2(7, 1), 0) + texelFetch(image, ivec2(0, 1), 0)) / 2.0",
        ),
        ("2D", "texture(image, gl_FragCoord.xy / 4.0)", "texelFetch(image, ivec2(gl_FragCoord.xy), 1)"),
        ("2D", "textureProj(image, vec3(gl_FragCoord.xy, 8.0), 1.0)", "textureLod(image, gl_FragCoord.xy / 8.0, 1.0)"),
        ("2D", "textureGrad(image, vec2(0.25), vec2(0.5, 0.0), vec2(0.0))", "texelFetch(image, ivec2(0), 2)"),
        ("2D", "textureLodOffset(image, vec2(0.5) / 8.0, 0.0, ivec2(3, 2))", "texelFetch(image, ivec2(3, 2), 0)"),
        (
            "2D",
            "textureGather(image, vec2(1.0) / 8.0, 1).xxzz",
            "vec2(texelFetch(image, ivec2(0, 1), 0).y, texelFetch(image, ivec2(1, 0), 0).y).xxyy",
        ),
        (
            "2D",
            "vec4(textureSize(image, 1), textureQueryLevels(image), textureQueryLod(image, gl_FragCoord.xy).y)",
            "vec4(4, 4, 4, 3)",
        ),
        (
            "2D",
            "textureGatherOffsets(image, vec2(0.125), ivec2[](ivec2(3, 1), ivec2(0), ivec2(-1, 2), ivec2(0)), 2).xxzz",
            "vec2(texelFetch(image, ivec2(3, 1), 0).z, texelFetch(image, ivec2(7, 2), 0).z).xxyy",
        ),
        ("2DArray", "textureLod(image, vec3(0.0625, 0.0625, 0.8), 0.0)", "texelFetch(image, ivec3(0, 0, 1), 0)"),
        ("3D", "textureLod(image, vec3(0.5, 1.5, 2.5) / 8.0, 0.0)", "texelFetch(image, ivec3(0, 1, 2), 0)"),
        (
            "2DShadow",
            "vec4(texture(image, vec3(0.3, 0.3, -1.0)), texture(image, vec3(0.3, 0.3, 2.0)), 0, 0)",
            "vec4(1, 0, 0, 0)",
        ),
        ("Cube", "textureLod(image, vec3(1.0, 0.25, -0.5), 0.0)", "textureLod(image, vec3(4.0, 1.0, -2.0), 0.0)"),
    ],
)
def test_sampling(kind: str, sampled: str, expected: str) -> None:
    text = f"layout(binding = 0) uniform sampler{kind} image; void main() {{ color = %s; }}"
    for first, second in zip(draw(text % sampled), draw(text % expected)):
        assert first == pytest.approx(second)


def test_a_binding_read_as_another_kind_of_image_is_undefined() -> None:
    color = draw("""layout(binding = 0) uniform sampler2D flat_image;
        layout(binding = 0) uniform samplerCube cube;
        void main() { color = vec4(texture(flat_image, vec2(0.5)).xy, texture(cube, vec3(0, 0, 1)).xy); }""")[0]
    assert color
    assert [math.isnan(each) for each in color] == [False, False, True, True]


def test_a_flat_member_is_the_same_across_a_quad() -> None:
    color = draw("""layout(location = 0) in Block { flat float level; float slope; };
        void main() { color = vec4(dFdx(level), dFdx(slope), 0, 0); }""")[0]
    assert color
    assert [each == 0.0 for each in color[:2]] == [True, False]


def test_demotion_shows_in_the_built_in() -> None:
    colors = draw("""#extension GL_EXT_demote_to_helper_invocation : enable
        void main() { if (gl_FragCoord.x < 1.0) demote; color = vec4(dFdxFine(float(gl_HelperInvocation))); }""")
    assert colors[1] == [-1.0] * 4


def test_storage_images_and_their_atomics() -> None:
    module = compute("""layout(set = 1, binding = 0, r32ui) uniform uimage2D counts;
        void main() {
            if (id == 0u) imageStore(counts, ivec2(3, 2), uvec4(100));
            barrier();
            imageAtomicAdd(counts, ivec2(3, 2), id);
            barrier();
            put(0, imageLoad(counts, ivec2(3, 2)).x + imageSize(counts).x);
        }""")
    assert output_of(interpret(module))[:64] == [100 + sum(range(64)) + 8] * 64


def test_vertices_follow_buffer_addresses() -> None:
    colors = draw(
        """#extension GL_EXT_buffer_reference : require
        #extension GL_EXT_buffer_reference_uvec2 : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference, std430) buffer Node { Node next; float weight; };
        layout(push_constant) uniform Scene { Node first; };
        void main() {
            float length = 0.0;
            for (Node node = first; uvec2(node) != uvec2(0); node = node.next) node.weight = ++length;
            color = vec4(length, first.next.weight, Node(uvec2(first)).weight, gl_VertexIndex);
        }""",
        ".vert",
    )
    assert colors[5] == [16.0, 2.0, 1.0, 5.0]
