"""Faults that only a GPU would show. Each case is an original, a changed copy, and the start of what the judge says."""

import pytest

from pellucid.execute.comparison import Judge
from pellucid.execute.inputs import Inputs
from support.tools import compile_source

HEAD = """#version 460
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Words { uint words[]; };
layout(binding = 1) buffer Reals { float reals[]; };
layout(binding = 2) buffer Flags { volatile uint flag; uint count; };
layout(binding = 3) uniform Tint { uint tint; };
layout(binding = 4) uniform sampler2D maps[4];
layout(binding = 5) uniform texture2D map;
layout(binding = 6) uniform sampler first;
layout(binding = 7) uniform sampler second;
shared uint cell;
#define id gl_LocalInvocationIndex
#define MODE(capability, mode) spirv_execution_mode(capabilities = [capability], mode, 32);
"""
LEAD = "if (id == 0u) cell = 1u;"
PUBLISH = (
    "if (id == 0u) { cell = 1u; %s atomicAdd(count, 1u); } if (id == 7u) { atomicAdd(count, 1u); words[0] = cell; }"
)
FRACTION = "MODE(4464, 4459) void main() { float x = uintBitsToFloat(id + 1u); reals[id] = %s; }"
CASES = {
    "race in a subgroup": (
        f"{LEAD} if (id == 0u) words[0] = cell;",
        f"{LEAD} uint seen = cell; if (id == 0u) words[0] = seen;",
        "data race: the optimized module has a data race on shared memory",
    ),
    "race of a read with a later write": (
        "if (id == 7u) words[0] = 1u;",
        "uint unused = words[0]; if (id == 7u) words[0] = 1u;",
        "data race: the optimized module has a data race on buffer 0:0",
    ),
    "read that a barrier orders": (f"{LEAD} barrier();", f"{LEAD} barrier(); uint unused = cell;", ""),
    "read that a subgroup barrier does not order": (
        f"{LEAD} subgroupBarrier(); if (id == 1u) words[0] = cell;",
        f"{LEAD} subgroupBarrier(); uint seen = cell; if (id == 1u) words[0] = seen;",
        "data race",
    ),
    "atomic without its fence": (PUBLISH % "memoryBarrierShared();", PUBLISH % "", "data race"),
    "pointer past an array": (
        "uint cells[4]; if (id < 4u) cells[id] = 1u;",
        "uint cells[4]; uint unused = cells[id];",
        "undefined behaviour: the optimized module forms a pointer out of bounds",
    ),
    "poison behind a false test": (
        "uint n = id * 8u; if (n < 32u) if (1u >> n != 0u) words[id] = 1u;",
        "uint n = id * 8u; bool set = 1u >> n != 0u; if (n < 32u && set) words[id] = 1u;",
        "undefined behaviour: the optimized module branches on poison",
    ),
    "poison that is not chosen": (
        "uint n = id * 8u; words[id] = 0u; if (n < 32u) words[id] = 1u << n;",
        "uint n = id * 8u; words[id] = mix(0u, 1u << n, n < 32u);",
        "",
    ),
    "conversion out of range": (
        "",
        "int unused = int(1e9 * float(id));",
        "undefined behaviour: the optimized module conv",
    ),
    "division by zero": ("", "uint unused = 1u / id;", "undefined behaviour: the optimized module divides"),
    "descriptor that may be unbound": (
        "if (id > 8u) words[id] = tint;",
        "uint early = tint; if (id > 8u) words[id] = early;",
        "undefined behaviour: the optimized module reads descriptor 0:3",
    ),
    "NonUniform lost": (
        "reals[id] = textureLod(maps[nonuniformEXT(id & 3u)], vec2(0.5), 0.0).x;",
        "reals[id] = textureLod(maps[id & 3u], vec2(0.5), 0.0).x;",
        "undefined behaviour: the optimized module uses a descriptor of 0:4 that differs in a subgroup",
    ),
    "NonUniform not needed": (
        "reals[id] = textureLod(maps[nonuniformEXT(id / 4u)], vec2(0.5), 0.0).x;",
        "reals[id] = textureLod(maps[id / 4u], vec2(0.5), 0.0).x;",
        "",
    ),
    "other sampler": (
        "reals[id] = textureLod(sampler2D(map, first), vec2(0.5), 0.0).x;",
        "reals[id] = textureLod(sampler2D(map, second), vec2(0.5), 0.0).x;",
        "wrong result: the optimized module samples image 0:5 with sampler 0:7",
    ),
    "group operation with fewer lanes": (
        "uint most = subgroupMax(1u); if (id < 2u) words[id] = most;",
        "if (id < 2u) words[id] = subgroupMax(1u);",
        "changed convergence: the optimized module runs a group operation with only invocations 0-1",
    ),
    "barrier copied into two arms": ("barrier();", "if (id < 4u) barrier(); else barrier();", "changed convergence"),
    "volatile reads merged": ("words[id] = flag + flag;", "words[id] = flag * 2u;", "changed effects"),
    "atomic with a narrower scope": (
        "atomicAdd(count, 1u, gl_ScopeDevice, 0, 0);",
        "atomicAdd(count, 1u, gl_ScopeWorkgroup, 0, 0);",
        "changed effects: the optimized module runs an atomic on descriptor 0:2 with less",
    ),
    "comparison made relaxed": (
        "int n = int(id) + 65536; mediump int capped = 99; if (n < 99) capped = n; words[id] = capped;",
        "mediump int n = int(id) + 65536; words[id] = min(n, 99);",
        "lost precision: where RelaxedPrecision runs in 16 bits, buffer 0:0 at byte 0 is 0, but the original gives 99",
    ),
    "relaxed made full": (
        "mediump float x = reals[id]; reals[id] = x * x;",
        "float x = reals[id]; reals[id] = x * x;",
        "",
    ),
    "precise lost": (
        "precise float y = reals[id] * 3.0 + 1.0; reals[id] = y;",
        "float y = reals[id] * 3.0 + 1.0; reals[id] = y;",
        "lost precision",
    ),
    "precise lost before loose arithmetic": (
        "precise float y = reals[id] * 3.0 + 1.0; reals[id] = y * 5.0;",
        "float y = reals[id] * 3.0 + 1.0; reals[id] = y * 5.0;",
        "lost precision",
    ),
    "denormal that may be flushed": (FRACTION % "x - floor(x)", FRACTION % "fract(x)", "wrong result"),
    "sum folded to nearest": (
        "MODE(4468, 4463) void main() { float x = 16777216.0; reals[id] = x + 3.0; }",
        "MODE(4468, 4463) void main() { reals[id] = 16777220.0; }",
        "wrong result: buffer 0:1 at byte 0 is 16777220.0, but the original gives 16777218.0",
    ),
    "fault beside undefined behaviour": (
        "words[id] = 12u / id;",
        "words[id] = 13u / id;",
        "wrong result: buffer 0:0 at byte 4 is 13, but the original gives 12",
    ),
    "change after undefined behaviour": (
        "uint x = 12u / id; words[id] = 1u;",
        "uint x = 12u / id; words[id + 8u * uint(id == 0u)] = 1u;",
        "",
    ),
}


@pytest.mark.parametrize(("original", "changed", "expected"), CASES.values(), ids=CASES)
def test_gpu_faults(original: str, changed: str, expected: str) -> None:
    before, after = (
        compile_source(HEAD + (body if "main" in body else f"void main() {{ {body} }}"), environment="vulkan1.2")
        for body in (original, changed)
    )
    judge = Judge(before, [Inputs(subgroup_size=4)])
    assert judge.judge(before).faults == []
    verdict = judge.judge(after)
    assert verdict.judged_seeds == [1]
    assert [str(fault)[: len(expected)] for fault in verdict.faults[:1]] == [expected] * bool(expected)
