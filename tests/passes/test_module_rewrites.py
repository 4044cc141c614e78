"""Module rewrites whose point is a change in results or in ids, which a file test cannot show."""

import itertools
import re
import struct

import pellucid
from support.lavapipe import INPUT, OUTPUT, run_compute
from support.tools import compile_source, disassemble, run_tool, validate

BUFFERS = """
layout(binding = 0) buffer Input { int inputs[]; };
layout(binding = 1) buffer Output { int outputs[]; };
"""


def rewrite(source: str, flags: str, environment: str = "vulkan1.1") -> bytes:
    module = pellucid.optimize(compile_source(f"#version 450\n{source}", environment=environment), passes=flags)
    validate(module, environment)
    return module


def as_words(floats: list[float]) -> list[int]:
    return list(struct.unpack(f"{len(floats)}I", struct.pack(f"{len(floats)}f", *floats)))


def test_indices_out_of_range_reach_the_nearest_element() -> None:
    source = """
        layout(constant_id = 0) const int COUNT = 2;
        shared int table[COUNT];
        void main() {
            int high = inputs[0], low = inputs[1];
            int local[3] = int[](10, 11, 12);
            mat2 matrix = mat2(20, 21, 22, 23);
            for (int i = 0; i < COUNT; i++) table[i] = 30 + i;
            outputs[0] = local[high];
            outputs[1] = local[low];
            outputs[2] = int(matrix[high][low]);
            outputs[3] = table[high];
            outputs[4] = inputs[high];
            outputs[5] = inputs[low];
            outputs[high] = 99;
        }"""
    module = rewrite(BUFFERS + source, "--graphics-robust-access")
    buffers = {INPUT: [1_000_000, 2**32 - 5, 0, 77], OUTPUT: [0] * 8}
    result = run_compute(module, buffers=buffers, specialization={0: struct.pack("i", 5)})
    assert result.output == [12, 10, 22, 34, 77, 1_000_000, 0, 99]


def test_a_new_default_is_what_runs() -> None:
    source = BUFFERS + "layout(constant_id = 7) const int N = 2; void main() { outputs[0] = N * 3; }"
    flags = "--set-spec-const-default-value=7:14"
    assert run_compute(rewrite(source, flags)).output[0] == 42
    frozen = rewrite(source, f"{flags} --freeze-spec-const --fold-spec-const-op-composite")
    assert run_compute(frozen, specialization={7: struct.pack("i", 1)}).output[0] == 42


def test_amd_ballot_instructions_read_the_right_lanes() -> None:
    source = f"""
        #extension GL_AMD_shader_ballot : require
        #extension GL_ARB_gpu_shader_int64 : require
        layout(local_size_x = 4) in;
        {BUFFERS}
        void main() {{
            int lane = int(gl_LocalInvocationIndex), value = 10 + lane;
            outputs[lane] = swizzleInvocationsAMD(value, uvec4(1, 3, 0, 0));
            outputs[4 + lane] = swizzleInvocationsMaskedAMD(value, uvec3(1, 2, 1));
            outputs[8 + lane] = writeInvocationAMD(value, 50, 2);
            outputs[12 + lane] = int(mbcntAMD(5ul));
            outputs[16 + lane] = addInvocationsInclusiveScanNonUniformAMD(value);
            if (lane != 3) outputs[20 + lane] = swizzleInvocationsAMD(value, uvec4(1, 3, 0, 0));
        }}"""
    output = run_compute(rewrite(source, "--amd-ext-to-khr")).output
    rows = [output[start : start + 4] for start in range(0, 24, 4)]
    assert rows == [
        [11, 13, 10, 10],
        [13, 12, 13, 12],
        [10, 11, 50, 13],
        [0, 1, 1, 2],
        [10, 21, 33, 46],
        [11, 0, 10, 0],
    ]


def test_amd_min_mid_and_max_sort_three_values() -> None:
    source = f"""
        #extension GL_AMD_shader_trinary_minmax : require
        {BUFFERS}
        void main() {{
            for (int i = 0; i < 18; i += 3) {{
                int a = inputs[i], b = inputs[i + 1], c = inputs[i + 2];
                outputs[i] = int(min3(uint(a), uint(b), uint(c)));
                outputs[i + 1] = mid3(a, b, c);
                outputs[i + 2] = int(max3(float(a), float(b), float(c)));
            }}
        }}"""
    orders = [value for order in itertools.permutations([3, 5, 8]) for value in order]
    assert run_compute(rewrite(source, "--amd-ext-to-khr"), buffers={INPUT: orders}).output[:18] == [3, 5, 8] * 6


def test_amd_cube_faces_follow_vulkans_table() -> None:
    source = f"""
        #extension GL_AMD_gcn_shader : require
        {BUFFERS}
        void main() {{
            for (int i = 0; i < 18; i += 3) {{
                vec3 direction = intBitsToFloat(ivec3(inputs[i], inputs[i + 1], inputs[i + 2]));
                ivec3 face = floatBitsToInt(vec3(cubeFaceIndexAMD(direction), cubeFaceCoordAMD(direction)));
                for (int j = 0; j < 3; j++) outputs[i + j] = face[j];
            }}
        }}"""
    faces = {
        (4, 1, 2): (0, 0.25, 0.375),
        (-4, 1, 2): (1, 0.75, 0.375),
        (1, 4, 2): (2, 0.625, 0.75),
        (1, -4, 2): (3, 0.625, 0.25),
        (1, 2, 4): (4, 0.625, 0.25),
        (1, 2, -4): (5, 0.375, 0.25),
    }
    directions = as_words([axis for direction in faces for axis in direction])
    output = run_compute(rewrite(source, "--amd-ext-to-khr"), buffers={INPUT: directions}).output
    assert output[:18] == as_words([part for face in faces.values() for part in face])


def test_canonical_ids_do_not_depend_on_the_old_ones() -> None:
    module = compile_source(f"#version 450\n{BUFFERS} void main() {{ if (inputs[0] > 1) outputs[0] = inputs[1]; }}")
    text = re.sub(r"%(\d+)", lambda match: f"%{500 - int(match[1])}", disassemble(module, "--raw-id"))
    reversed_ids = run_tool(
        "spirv-as", "--preserve-numeric-ids", "--target-env", "spv1.0", "-o", "-", data=text.encode()
    )
    first, second = (pellucid.optimize(each, passes="--canonicalize-ids") for each in (module, reversed_ids))
    assert module[12:] != reversed_ids[12:]
    assert first[12:] == second[12:]


def test_canonical_ids_survive_an_edit_elsewhere() -> None:
    def lines(statement: str) -> set[str]:
        body = f"{statement} for (int i = 0; i < inputs[0]; i++) outputs[i] = inputs[i] * 3;"
        module = rewrite(f"{BUFFERS} void main() {{ {body} }}", "--canonicalize-ids")
        return set(disassemble(module, "--raw-id").splitlines())

    plain = lines("")
    assert len(plain & lines("float extra = sin(1.5 * inputs[9]);")) > 0.8 * len(plain)
