"""What a debugger can still show after -O, in every frame, and why it cannot show the rest."""

import re

import pytest

import pellucid
from pellucid.analysis.flow import instructions_of
from pellucid.binary.reader import read_module
from pellucid.execute.comparison import compare
from pellucid.execute.verdict import MODELS
from pellucid.pipeline.flags import parse_flags
from pellucid.pipeline.runner import find_losses, run_for_user
from pellucid.spirv.opcodes import Op
from support.tools import compile_source, disassemble, validate

GLSL = """#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Words { uint words[]; };
"""
SLANG = "RWStructuredBuffer<uint> words;\n"
IN_PLACE = """struct Pair { uint low; uint high[3]; };
void advance(inout Pair pair) {
    pair.low += words[1];
    pair.high[words[2] % 3u] = pair.low;
    words[3] = pair.low;
}
void main() {
    Pair pair = Pair(words[0], uint[](1u, 2u, 3u));
    advance(pair);
    words[4] = pair.high[words[5] % 3u] + pair.low;
}
"""


def glsl(text):
    return compile_source(GLSL + text, ".comp", ["-gVS"])


def slang(text):
    return compile_source(SLANG + text, ".slang", ["-g2"])


def lost_at(module, flags="-O"):
    """The names that the original shows on each line, and the output does not, in either debugger."""
    output = pellucid.optimize(module, flags)
    validate(output)
    verdict = compare(module, output, [1, 2], followed=1)
    assert not verdict.unjudged
    assert [str(fault) for fault in verdict.faults] == []
    shares = [verdict.variables[model] for model in MODELS]
    assert all(share.found for share in shares)
    return {(place.line.number, name.name) for share in shares for place, name in share.wanted - share.found}


def test_a_caller_hides_what_its_callee_changes_in_place():
    module = glsl(IN_PLACE)
    assert disassemble(pellucid.optimize(module, "-O")).count("OpVariable %_ptr_Function") == 1
    assert (13, "pair") not in lost_at(module)


def test_all_callers_hide_what_they_passed_down_to_be_changed_in_place():
    source = """RWStructuredBuffer<uint> words;
        struct Pair { uint low; uint high[3]; };
        void advance(inout Pair pair) {
            pair.low += words[1];
            pair.high[words[2] % 3] = pair.low;
            words[3] = pair.low;
        }
        void advance_a_copy(inout Pair given) {
            Pair copy = given;
            advance(copy);
            given = copy;
        }
        [numthreads(1, 1, 1)]
        void main() {
            Pair pair = { words[0], 1, 2, 3 };
            advance_a_copy(pair);
            words[4] = pair.high[words[5] % 3] + pair.low;
        }"""
    module = compile_source(source, ".hlsl", ["dxc", "-T", "cs_6_0", "-fspv-debug=vulkan-with-source"])
    module = pellucid.optimize(module, "--skip-validation --trim-capabilities")
    assert disassemble(pellucid.optimize(module, "-O")).count("OpVariable %_ptr_Function") == 1
    assert (17, "pair") not in lost_at(module)


def test_a_global_is_not_left_stale_in_a_wrapper_that_shares_the_entry_points_name():
    source = """RWStructuredBuffer<uint> words;
        static uint count;
        [numthreads(1, 1, 1)]
        void main(uint index : SV_GroupIndex) {
            count = words[index];
            words[1] = count;
        }"""
    module = compile_source(source, ".hlsl", ["dxc", "-T", "cs_6_0", "-fspv-debug=vulkan-with-source"])
    assert (6, "count") not in lost_at(pellucid.optimize(module, "--skip-validation --trim-capabilities"))


def test_check_finds_a_lie_in_a_callers_frame():
    module = glsl(IN_PLACE)
    text = disassemble(pellucid.optimize(module, "--passes=pass-in-place"))
    none = next(line.split()[0] for line in text.splitlines() if "DebugInfoNone" in line)
    kept = "\n".join(line for line in text.splitlines() if "DebugValue" not in line or none not in line.split())
    faults = compare(module, compile_source(kept, ".spvasm"), [1], followed=1).faults
    assert faults
    assert all("in a caller's frame shows" in fault.message for fault in faults)


def test_a_global_shows_in_functions_that_do_not_use_it():
    module = glsl("""uint count;
        uint twice(uint word) {
            return word * words[7];
        }
        void bump() {
            count += twice(count);
            words[count % 4u + 8u] = count;
        }
        void main() {
            count = words[0];
            for (uint turn = 0u; turn < words[1] % 3u + 2u; ++turn) {
                bump();
                bump();
            }
            words[2] = count;
        }""")
    assert not {(6, "count"), (10, "count"), (18, "count")} & lost_at(module)


def test_a_copy_shows_its_original_until_that_changes():
    module = glsl("""struct Pair { uint low; uint high; };
        void main() {
            Pair first = Pair(words[0], words[1]);
            Pair copy = first;
            words[2] = copy.low * copy.high;
            first.low = words[3] + 1u;
            words[4] = first.low;
        }""")
    assert {line for line, name in lost_at(module) if name == "copy"} == {10, 11}
    assert find_losses(module, parse_flags(["-O"])).why("copy", 7, 10).reason.startswith("it was a copy")


def test_a_caller_hides_memory_that_lacks_a_store_of_its_callee():
    source = """RWStructuredBuffer<uint> words;
        [noinline] void twice(inout uint word) {
            word = words[1];
            words[2] = 5;
            word = words[3];
        }
        [numthreads(1, 1, 1)] void main() {
            uint word = words[0], other = words[5];
            twice(word);
            words[4] = word + other;
        }"""
    module = compile_source(source, ".hlsl", ["dxc", "-fspv-debug=vulkan-with-source"])
    assert disassemble(pellucid.optimize(module, "-O")).count("OpStore %word") == 2
    assert (10, "word") in lost_at(module)


def test_slang_shows_its_inputs_and_struct_parameters():
    module = slang("""struct Pair { uint low; uint high; };
        uint mix(Pair pair) {
            uint product = pair.low * pair.high;
            return product + pair.low;
        }
        [numthreads(1, 1, 1)] void main(uint3 thread : SV_DispatchThreadID) {
            Pair pair = { words[thread.x], words[1] };
            words[2] = mix(pair);
            words[3] = mix(pair) * words[4];
        }""")
    assert not {(5, "pair"), (9, "thread"), (10, "thread")} & lost_at(module)


def test_a_value_shows_from_where_the_code_computes_it_again():
    module = glsl("""void main() {
            uint word = words[0];
            uint unused = word * word;
            words[1] = 5u;
            words[2] = word * word;
            words[3] = 6u;
        }""")
    assert {line for line, name in lost_at(module) if name == "unused"} == {7, 8}


def test_each_copy_of_an_inlined_function_has_its_own_twins():
    module = glsl("""void square(uint at) { uint word = words[at];
            uint unused = word * word;
            words[1] += 5u;
            words[word % 4u + 4u] = word * word;
            words[2] += 6u;
        }
        void main() {
            square(0u);
            square(1u);
            square(2u);
        }""")
    assert (8, "unused") not in lost_at(module)


LOSSES = """void main() {
    uint word = words[0];
    uint unused = word * 3u;
    uint folded = word + 1u;
    uint chosen = word;
    if (word > 5u) { chosen = words[1]; words[2] = chosen; }
    words[3] = folded + 2u;
}
"""


@pytest.mark.parametrize(
    ("name", "declared_on", "expected"),
    [
        ("unused", 6, "never read; lost in simplify"),
        ("folded", 7, "its value is not computed; lost in simplify"),
        ("chosen", 8, "not read after paths join; lost in variables-to-values"),
        ("word", 5, "None"),
    ],
)
def test_a_loss_has_its_reason_and_its_pass(name, declared_on, expected):
    assert str(find_losses(glsl(LOSSES), parse_flags(["-O"])).why(name, declared_on, 10)) == expected


def test_remarks_say_why_and_change_nothing():
    module, plan = glsl(LOSSES), parse_flags(["-O", "--remarks"])
    outcome = run_for_user(module, plan)
    assert outcome.module == pellucid.optimize(module, "-O")
    report = outcome.report(plan, "in.spv")
    assert "shader.comp:6:1: remark: `unused` becomes unavailable: never read [simplify]" in report
    assert "`word`" not in report


def test_a_store_for_the_driver_adds_no_stop_on_a_break():
    cases = "".join(f"case {case}u: words[{case}] = 1u; break;\n" for case in range(3))
    text = f"void main() {{ uint word = words[8]; switch (words[9]) {{ {cases} case 3u: word *= 3u;\n"
    text += "break; } words[4] = word; }"
    function = read_module(pellucid.optimize(glsl(text), "-O")).entry_points[0].function
    stores = [each for each in instructions_of(function) if each.opcode == Op.STORE and each.operands[0].block]
    lines = [store.line for store in stores if store.operands[0].opcode == Op.VARIABLE]
    assert lines == [None, None]


def test_an_unrolled_turn_does_not_show_what_the_last_one_declared():
    module = glsl("""void main() {
            for (uint turn = 0u; turn < 2u; ++turn) {
                words[turn + 4u] = words[turn];
                uint twice = words[turn + 2u] * 2u;
                words[turn + 6u] = twice;
            }
        }""")
    assert {line for line, name in lost_at(module) if name == "twice"} >= {6}
    assert (8, "twice") not in lost_at(module)


def test_a_second_call_declares_its_array_no_earlier_than_the_source():
    module = glsl("""void fill() {
            words[1] += 77u;
            uint table[2] = uint[](words[1], words[2]);
            words[3] = table[words[4] % 2u];
        }
        void main() { fill(); fill(); }""")
    steps = re.findall(r"DebugDeclare|OpIAdd", disassemble(pellucid.optimize(module, "-Og")))
    assert steps == ["OpIAdd", "DebugDeclare"] * 2
    assert lost_at(module, "-Og") == set()


def test_an_unrolled_call_does_not_start_with_the_last_calls_values():
    module = slang("""uint twice(uint at) {
            uint word = words[at];
            uint total = word * words[8];
            return total + word;
        }
        [numthreads(1, 1, 1)] void main() {
            [unroll] for (uint turn = 0; turn < 2; ++turn) words[turn + 4] = twice(turn);
        }""")
    assert not {(5, "total")} & lost_at(module)
    text = disassemble(pellucid.optimize(module, "-O"))
    none = next(line.split()[0] for line in text.splitlines() if "DebugInfoNone" in line)
    name = re.search(r'(%\w+) = OpString "total"', text)[1]
    variable = re.search(rf"(%\w+) = .* DebugLocalVariable {name} ", text)[1]
    values = re.findall(rf"DebugValue {variable} (%\w+)", text)
    assert [value == none for value in values[-3:]] == [False, True, False]
