"""Records grow with the code, and not with variables times places."""

import pellucid
from pellucid.execute.comparison import compare
from support.tools import compile_source, disassemble, validate

HEADER = """#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer Input { uint given[]; };
layout(binding = 1) buffer Output { uint results[]; };
"""


def repeat(count: int, line: str) -> str:
    return "".join(line.replace("#", str(number)) + "\n" for number in range(count))


def wide_switch(count: int, statement: str = "v# += 5u;") -> bytes:
    """The loop runs each case after others, so a record that is left over from one would show."""
    body = repeat(count, "uint v# = given[#];") + "for (uint turn = 0u; turn < given[99] % 4u + 2u; ++turn) {\n"
    body += f"switch (given[gl_LocalInvocationIndex + turn] % {count}u) {{\n"
    body += (
        repeat(count, f"case #u: {{\n{statement}\n}}\nresults[99 + gl_LocalInvocationIndex] = #u;\nbreak;") + "}\n}\n"
    )
    body += repeat(count, "results[200u + # * 8u + gl_LocalInvocationIndex] = v#;")
    return compile_source(f"{HEADER}void main() {{\n{body}}}", flags=["-gVS"])


def records_in(module: bytes) -> int:
    output = pellucid.optimize(module, "-O --skip-validation")
    validate(output)
    return disassemble(output).count("DebugValue")


def test_cases_do_not_restate_what_earlier_cases_assign() -> None:
    assert records_in(wide_switch(100)) < 8 * 100


def test_what_cases_leave_unstated_is_still_right() -> None:
    for statement in ["v# += 5u;", "uint old = v#;\nv# = 7u;\nif (given[#] % 2u == 0u) results[#] = v0;\nv# = old;"]:
        module = wide_switch(6, statement.replace("results[#]", "results[gl_LocalInvocationIndex]"))
        verdict = compare(module, pellucid.optimize(module))
        assert not verdict.unjudged
        assert [str(fault) for fault in verdict.faults] == []


def test_value_from_one_case_is_ended_where_the_cases_join() -> None:
    source = """void main() {
        uint id = gl_LocalInvocationIndex;
        uint unused = given[0] * 3u;
        switch (id) {
        case 0u:
            unused = 7u;
            results[id] = 1u;
            break;
        case 1u:
            results[id + 8u] = 2u;
            break;
        }
        unused = given[1] * 5u;
        results[id + 16u] = 3u;
    }"""
    module = compile_source(HEADER + source, flags=["-gVS"])
    assert [str(fault) for fault in compare(module, pellucid.optimize(module)).faults] == []


def test_wide_struct_in_many_frames_is_not_described_in_each() -> None:
    count = 300
    source = HEADER + "struct Wide {\n" + repeat(count, "uint m#;") + "};\n"
    source += repeat(count, "void f#(inout Wide wide) {\nwide.m# += given[#];\n}") + "void main() {\nWide wide;\n"
    source += repeat(count, "wide.m# = #u;") + repeat(count, "f#(wide);") + repeat(count, "results[#] = wide.m#;") + "}"
    assert count < records_in(compile_source(source, flags=["-gVS"])) < count * count / 3
