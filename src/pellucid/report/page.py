"""Puts the page together. It is one file that loads nothing, and its policy lets only our own script run."""

import base64
import hashlib
import ntpath
from collections import defaultdict
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from pellucid.binary.reader import read_module
from pellucid.editing.editor import Remark
from pellucid.execute.locations import SourceLine
from pellucid.pipeline.remarks import distinct_remarks, place_of
from pellucid.report import graph
from pellucid.report.history import History
from pellucid.report.lines import line_fates
from pellucid.report.listing import list_module
from pellucid.report.losses import Fate, Shown, variable_fates
from pellucid.report.markup import RowMarkup
from pellucid.report.sources import source_files
from pellucid.spirv.text.names import Names
from pellucid.spirv.words import to_words
from pellucid.version import VERSION


def render_page(data: bytes, history: History, name: str, flags: list[str], source_folder: Path | None) -> bytes:
    first, last = history.stages[0].sight.stops, history.stages[-1].sight.stops
    idle = {place for place, stop in last.items() if not stop.has_code}
    sections = list_module(to_words(history.result), history.locations, Names(), idle)
    functions = [section for section in sections.values() if len(section.blocks) > 1]
    code = [row for function in functions for row in function.rows]
    remarks: dict[SourceLine, list[Remark]] = defaultdict(list)
    for remark in distinct_remarks(history.outcome.remarks):
        remarks[SourceLine(*place_of(remark)[:2])].append(remark)
    places = {*first, *last, *(place for place in remarks if place.number)}
    sources = source_files(read_module(data), places, source_folder)
    row_of = {place: index for index, place in enumerate((place for file in sources for place, _ in file.rows), 1)}
    fates = variable_fates(history)
    script = _asset("page.js")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"number": "{:,}".format, "basename": ntpath.basename}  # It knows both kinds of slash.
    page = environment.from_string(_asset("page.html")).render(
        name=name,
        flags=flags,
        version=VERSION,
        input_size=len(data),
        output_size=len(history.outcome.module),
        stages=history.stages,
        sources=sources,
        row_of=row_of,
        markup=RowMarkup(row_of),
        line_fates=line_fates(history.stages, code),
        lines_kept=len(first.keys() & last.keys()),
        changes=_linked_changes(fates),
        remarks=dict(remarks),
        sections=[*list(sections.values())[1:], sections[0]],
        graphs=[(function, graph.lay_out(function)) for function in functions],
        layout=graph,
        fates=fates,
        stops_judged=sum(fate.stops() for fate in fates),
        stops_shown=sum(fate.stops(Shown.FULLY) for fate in fates),
        Shown=Shown,
        style=Markup(_asset("page.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    # A module's strings need not be UTF-8.
    return page.encode("utf-8", "replace")


def _linked_changes(fates: list[Fate]) -> dict[int, set[int]]:
    changes = defaultdict(set)
    for run in (run for fate in fates for run in fate.runs):
        if run.change is not None:
            changes[run.stage].add(run.change)
    return changes


def _asset(name: str) -> str:
    return files("pellucid.report").joinpath(name).read_text(encoding="utf-8")
