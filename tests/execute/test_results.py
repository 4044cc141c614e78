"""What counts as a wrong result: faults that are easy to miss, and correct changes that are easy to blame."""

import pytest

from pellucid.execute.comparison import compare
from support.tools import compile_source

HEAD = """#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer Words { uint counter; uint pad; uint words[]; };
layout(binding = 0) buffer Wide { uint64_t wide; };
layout(buffer_reference) buffer Node { uint weight; };
#define id gl_LocalInvocationIndex
"""
TAKE = "words[atomicAdd(counter, 1u)] = id;"
CASES = {
    "write out of bounds": (
        "uint cells[4]; cells[id] = 1u; words[id] = 2u;",
        "uint cells[2]; cells[id] = 1u; words[id] = 2u;",
        "the optimized module forms a pointer out of bounds",
    ),
    "load hoisted above its null test": (
        "Node node = Node(uvec2(0)); words[id] = id > 9u ? node.weight : 1u;",
        "Node node = Node(uvec2(0)); uint weight = node.weight; words[id] = id > 9u ? weight : 1u;",
        "the optimized module reads through a buffer address that is null",
    ),
    "null read in both": (
        "Node node = Node(uvec2(0)); pad = node.weight;",
        "Node node = Node(uvec2(0)); pad = node.weight + 1u;",
        "",
    ),
    "undefined branch that matters": (
        "words[id] = 1u;",
        "bool unset; if (unset) words[id] = 2u; else words[id] = 1u;",
        "buffer 0:0 at byte 8 is 2, but the original gives 1",
    ),
    "undefined branch with equal arms": (
        "words[id] = 1u;",
        "bool unset; if (unset) words[id] = 1u; else words[id] = 1u;",
        "",
    ),
    "store made wider": ("counter = 1u;", "wide = 0x9900000001ul;", "buffer 0:0 at byte 4 is 153"),
    "wide store partly overwritten": (
        "wide = 0x9900000000ul; counter = 1u;",
        "wide = 0x9800000000ul; counter = 1u;",
        "buffer 0:0 at byte 4 is 152",
    ),
    "atomics in an unrolled loop": (
        f"pad = subgroupAdd(1u); for (int turn = 0; turn < 2; turn++) {TAKE}",
        f"pad = subgroupAdd(1u); {TAKE} {TAKE}",
        "",
    ),
    "atomics around a subgroup operation in an unrolled loop": (
        f"for (int turn = 0; turn < 2; turn++) {{ {TAKE} pad = subgroupAdd(1u); {TAKE} }}",
        f"{TAKE} pad = subgroupAdd(1u); {TAKE} " * 2,
        "",
    ),
}


@pytest.mark.parametrize(("original", "optimized", "expected"), CASES.values(), ids=CASES)
def test_results(original: str, optimized: str, expected: str) -> None:
    before, after = (
        compile_source(f"{HEAD}void main() {{ {body} }}", environment="vulkan1.2") for body in (original, optimized)
    )
    verdict = compare(before, after, [1])
    assert verdict.judged_seeds == [1]
    assert [fault.message[: len(expected)] for fault in verdict.faults] == [expected] * bool(expected)
