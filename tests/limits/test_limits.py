"""Input past a limit is refused, and extreme input within the limits gives valid output."""

import struct
from functools import cache
from pathlib import Path

import pytest

import pellucid
from fuzz import extremes
from fuzz.extremes import EXTREMES
from pellucid.analysis.flow import nesting_depth
from pellucid.binary.reader import read_module
from pellucid.errors import UnsupportedError
from pellucid.spirv import limits
from pellucid.spirv.nesting import refuse_deep_nesting
from support.tools import ROOT, ToolError, assemble, disassemble, run_pellucid, validate

FLAGS = ["-O", "-Os", "-Og", "--inline-entry-points-exhaustive", "--scalar-replacement=0", "--legalize-hlsl"]
# The full sizes take seconds, here or in spirv-val. These are still past where the interpreter stops a recursion,
# or where a walk that doubles would end.
QUICK_SIZES = {
    "wide struct, copied": 300, "specialization chain": 1100, "expression": 1100, "inlined scopes": 1100,
    "call chain": 1100, "guarded calls": 40, "nested ifs": 60, "nested loops": 40, "switch": 300,
    "doubling calls": 6, "nested loops to unroll": 4, "doubling structs, initialized": 8, "multiplying values": 12,
    "doubling structs": 12, "doubling structs, copied": 12, "wide nested arrays": 16, "long loop with a break": 100,
}  # fmt: skip


@cache
def extreme(name: str) -> bytes:
    make, size = EXTREMES[name]
    return assemble(make(QUICK_SIZES.get(name, size)))


@pytest.mark.parametrize("flag", FLAGS)
@pytest.mark.parametrize("name", EXTREMES)
def test_an_extreme_module_gives_valid_output(name: str, flag: str) -> None:
    validate(pellucid.optimize(extreme(name), flag))


@pytest.mark.parametrize("flag", FLAGS)
def test_a_header_may_claim_four_billion_ids(flag: str) -> None:
    module = extreme("recursion")
    validate(pellucid.optimize(module[:12] + struct.pack("<I", 0xFFFFFFFF) + module[16:], flag))


def test_an_id_past_the_limit_is_refused() -> None:
    text = extremes.shader(f"%{limits.LARGEST_ID + 1} = OpCopyObject %uint %x")
    with pytest.raises(UnsupportedError, match="the id %8388608 is past the limit of 8388607"):
        pellucid.optimize(assemble(text, flags=["--preserve-numeric-ids"]))


@pytest.mark.parametrize("way", ["{large} -o {out}", "{large} --out-dir {out}", "-Oconfig={large} -o {out}"])
def test_a_file_past_the_limit_is_refused(way: str, tmp_path: Path) -> None:
    with open(tmp_path / "large.spv", "wb") as file:
        file.truncate(limits.LARGEST_FILE + 1)
    words = [word.format(large=file.name, out=tmp_path / "out") for word in way.split()]
    result = run_pellucid("opt", "-O", *words)
    assert result.returncode == 1
    assert b"is past the limit of 128 MiB" in result.stderr


def test_a_stream_past_the_limit_is_refused() -> None:
    result = run_pellucid("opt", "-o", "-", data=bytes(limits.LARGEST_FILE + 1))
    assert b"the size of the input is past the limit of 128 MiB" in result.stderr


def test_types_nested_past_the_limit_are_refused() -> None:
    with pytest.raises(UnsupportedError, match=r"the nesting of the type %\d+ is past the limit of 1023 levels"):
        pellucid.optimize(assemble(extremes.nested_constants(limits.DEEPEST_TYPE + 1)))


@pytest.mark.parametrize("nest", [extremes.nested_ifs, extremes.nested_loops])
def test_control_flow_may_nest_up_to_the_limit(nest) -> None:
    # spirv-val takes minutes at this depth.
    output = pellucid.optimize(assemble(nest(limits.DEEPEST_CONSTRUCT)), "-O --skip-validation")
    assert disassemble(output).count("Merge %") == limits.DEEPEST_CONSTRUCT
    with pytest.raises(UnsupportedError, match="control flow in the input is past the limit of 1023 levels"):
        pellucid.optimize(assemble(nest(limits.DEEPEST_CONSTRUCT + 1)))


def with_padding(module: bytes) -> bytes:
    return module + struct.pack("<I", 1 << 16) * (1 << 18)  # OpNop


@pytest.mark.parametrize("nest", [extremes.nested_ifs, extremes.nested_loops, extremes.nested_constants])
def test_the_nesting_of_a_large_module_is_judged_before_it_is_read(nest) -> None:
    refuse_deep_nesting(with_padding(assemble(nest(limits.DEEPEST_CONSTRUCT))))
    with pytest.raises(UnsupportedError, match="past the limit of 1023 levels"):
        refuse_deep_nesting(with_padding(assemble(nest(limits.DEEPEST_CONSTRUCT + 1))))


def test_a_result_that_would_nest_too_deep_is_refused() -> None:
    module = assemble(extremes.nested_ifs(limits.DEEPEST_CONSTRUCT).replace("OpBranch %m1023", "OpReturn"))
    with pytest.raises(UnsupportedError, match="control flow in the result is past the limit"):
        pellucid.optimize(module, "--merge-return")


@pytest.mark.parametrize("flag", ["-O", "--inline-entry-points-exhaustive"])
def test_inlining_stops_at_the_nesting_limit(flag: str, capsys: pytest.CaptureFixture[str]) -> None:
    pellucid.optimize(assemble(extremes.guarded_calls(520)), [flag, "--remarks", "--skip-validation"])
    assert "control flow would nest deeper than SPIR-V allows" in capsys.readouterr().err


@pytest.mark.parametrize("flag", ["--inline-entry-points-exhaustive", "--legalize-hlsl"])
def test_forced_inlining_past_the_limit_is_refused(flag: str) -> None:
    with pytest.raises(UnsupportedError, match="inlining every call would give more than 2097152 instructions"):
        pellucid.optimize(assemble(extremes.doubling_calls(40)), flag)


def test_optional_inlining_stops_at_the_limit() -> None:
    output = pellucid.optimize(assemble(extremes.doubling_calls(40)), "-Og")
    assert len(output) < 20 * limits.MOST_INLINED


def test_a_loop_with_too_many_breaks_stays(capsys: pytest.CaptureFixture[str]) -> None:
    pellucid.optimize(assemble(extremes.loop_with_break(limits.MOST_UNROLLED_BREAKS + 1)), "-O --remarks")
    assert "its copies would have too many breaks" in capsys.readouterr().err


@pytest.mark.parametrize("nest", [extremes.nested_ifs, extremes.nested_loops, extremes.guarded_calls])
def test_nesting_is_counted_as_spirv_val_counts_it(nest) -> None:
    output = pellucid.optimize(assemble(nest(12)), "--inline-entry-points-exhaustive")
    depth = max(map(nesting_depth, read_module(output).functions))
    validate(output, flags=["--max-control-flow-nesting-depth", str(depth)])
    with pytest.raises(ToolError, match="nesting depth"):
        validate(output, flags=["--max-control-flow-nesting-depth", str(depth - 1)])


def test_the_docs_state_each_limit() -> None:
    page = (ROOT / "docs/limits.md").read_text()
    numbers = [value for name, value in vars(limits).items() if name.isupper()]
    assert [number for number in numbers if f"{number:,}" not in page] == []
