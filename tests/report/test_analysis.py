"""What the page says about variables, lines, diffs and sources."""

import random
from pathlib import Path

import pytest

from pellucid.binary.reader import read_module
from pellucid.execute.inputs import Inputs
from pellucid.execute.program import entry_keys, read_located
from pellucid.execute.subject import Subject
from pellucid.pipeline.flags import parse_flags
from pellucid.report.graph import NODE_HEIGHT, NODE_WIDTH, lay_out
from pellucid.report.history import History
from pellucid.report.lines import stage_that_took
from pellucid.report.listing import list_module
from pellucid.report.losses import variable_fates
from pellucid.report.matching import RowMatcher
from pellucid.report.sources import source_files
from pellucid.spirv.text.names import Names
from pellucid.spirv.words import to_words
from support.shaders import compile_shader
from support.tools import ROOT, compile_source

SHADER = """#version 450
layout(binding = 0) buffer Data { uint words[]; };
struct Pair { uint used; uint unused; };
void main() {
    uint kept = words[0];
    uint dead = kept * 7u;
    uint late;
    words[1] = kept;
    Pair pair = Pair(kept, kept * 9u);
    late = words[2];
    words[3] = late + pair.used;
    if (false)
        words[4] = 1u;
}
"""


def history_of(flags: str) -> History:
    return History(compile_source(SHADER, flags=["-gVS"]), parse_flags(flags.split()))


def fates_on_line(history: History, line: int) -> dict[str, tuple[str, str]]:
    return {
        fate.variable.identity.name: (run.shown.name, history.stages[run.stage].name if run.stage else "")
        for fate in variable_fates(history)
        for run in fate.runs
        if run.first[1] <= line <= run.last[1]
    }


def test_each_loss_names_its_pass() -> None:
    history = history_of("--passes=variables-to-values,fold-branches,composites,dead-code,compact-ids")
    blamed = fates_on_line(history, 11)
    assert blamed["kept"] == blamed["late"] == ("FULLY", "")
    assert blamed["dead"] == ("NO", "dead-code")
    assert blamed["pair"] == ("PARTLY", "dead-code")
    assert history.stages[stage_that_took(history.stages, ("shader.comp", 13))].name == "fold-branches"
    assert history.stages[-1].diff.renumbers


@pytest.mark.parametrize(("name", "level"), [("tiny_mlp.slang", "-O"), ("pbr_clustered.comp", "-Os")])
def test_page_and_debugger_agree(name: str, level: str) -> None:
    history = History(compile_shader(ROOT / "examples/programs" / name), parse_flags([level]))
    subject = Subject(history.result, entry_keys(read_located(history.result)[0], "")[0])
    _, debugger, sessions = subject.run(Inputs(), followed=[5], truth=subject.run(Inputs()).device)
    runs = [(fate.variable.identity, run) for fate in variable_fates(history) for run in fate.runs]
    compared = set()
    for stop in {stop.point: stop for stop in sessions[5].stops}.values():
        shown = {each for identity in debugger.shown_at(stop) for each in (identity, identity._replace(home=()))}
        in_scope = {each.identity for scope in stop.point.scope.lexical.chain for each in scope.variables}
        for identity, run in runs:
            if run.first <= stop.place.line <= run.last and run.shown.name != "PARTLY" and identity in in_scope:
                assert (identity in shown) == (run.shown.name == "FULLY"), (identity, stop.place)
                compared.add((identity, stop.place.line))
    assert len(compared) > 150


def test_remarks_on_slang_loops_have_lines() -> None:
    history = History(compile_shader(ROOT / "examples/programs/tiny_mlp.slang"), parse_flags(["-O", "--remarks"]))
    source = (ROOT / "examples/programs/tiny_mlp.slang").read_text().splitlines()
    lines = [source[remark.line.number - 1] for remark in history.outcome.remarks if "a loop" in remark.text]
    assert len(lines) > 5
    assert all("for (" in line for line in lines)


def test_variable_without_a_value_yet_is_not_lost() -> None:
    history = history_of("--ssa-rewrite")
    assert "late" not in fates_on_line(history, 8)
    assert {run.stage for fate in variable_fates(history) for run in fate.runs} == {0}


def test_dropping_debug_info_is_a_loss_too() -> None:
    assert fates_on_line(history_of("-O --debug-info=lines"), 11)["kept"] == ("NO", "--debug-info=lines")


def test_diff_holds_only_what_the_pass_changed() -> None:
    _, idle, folded = history_of("--eliminate-dead-functions --eliminate-dead-branches").stages
    assert idle.diff.entries == []
    removed = [row for kind, row in folded.diff.entries if kind == "removed"]
    assert "OpBranchConditional" in [row.opcode for row in removed]
    assert [row.place for row in removed if row.opcode == "OpStore"] == [("shader.comp", 13)]


@pytest.mark.parametrize(("flag", "environment"), [("-gVS", "vulkan1.2"), ("-g", "vulkan1.0"), ("-g", "vulkan1.2")])
def test_rows_follow_line_directives(flag: str, environment: str) -> None:
    module = compile_source(SHADER.replace("    uint late;", "#line 100\nuint late;"), ".comp", [flag], environment)
    (file,) = source_files(read_module(module), {("shader.comp", 5), ("shader.comp", 101)}, None)
    rows = {place[1]: html.striptags() for place, html in file.rows}
    assert (rows[5], rows[101]) == ("uint kept = words[0];", "words[1] = kept;")


def test_source_folder_is_not_left(tmp_path: Path) -> None:
    (tmp_path / "shaders").mkdir()
    (tmp_path / "shaders/a.comp").write_text("inside")
    (tmp_path / "b.comp").write_text("outside")
    places = {("C:\\build\\a.comp", 1), ("../b.comp", 1), (str(tmp_path / "b.comp"), 1)}
    files = source_files(read_module(compile_source(SHADER)), places, tmp_path / "shaders")
    assert [html.striptags() for file in files for _, html in file.rows] == ["inside", "", ""]


def test_graph_has_every_edge_and_no_overlap() -> None:
    module = compile_shader(ROOT / "examples/programs/bytecode_vm.comp")
    for function in list(list_module(to_words(module), read_located(module)[1], Names()).values())[1:]:
        graph = lay_out(function)
        assert len(graph.edges) == sum(len(set(block.successors)) for block in function.blocks)
        for index, node in enumerate(graph.nodes):
            assert 0 < node.x < graph.width
            for other in graph.nodes[:index]:
                assert abs(node.x - other.x) > NODE_WIDTH or abs(node.y - other.y) > NODE_HEIGHT


def test_diff_turns_the_old_rows_into_the_new() -> None:
    choose = random.Random(1)
    for _ in range(500):
        old, new = (choose.choices("aaabcdefgh", k=choose.randrange(12)) for _ in range(2))
        steps = RowMatcher(old, new).get_opcodes()
        assert [row for _, start, end, _, _ in steps for row in old[start:end]] == old
        assert [row for kind, a, b, c, d in steps for row in (old[a:b] if kind == "equal" else new[c:d])] == new


def test_diff_of_a_long_function_keeps_every_unchanged_row() -> None:
    new = [row for number in range(20_000) for row in (f"%{number} = OpLabel", "OpReturn")]
    old = [row for number in range(20_000) for row in (f"%{number} = OpLabel", f"OpStore %x %{number}", "OpReturn")]
    assert sum(block.size for block in RowMatcher(old, new).get_matching_blocks()) == len(new)


def test_each_step_is_printed_once(capsys: pytest.CaptureFixture[str]) -> None:
    history_of("--compact-ids --print-all")
    assert capsys.readouterr().err.count("; IR after last pass") == 1
