"""Puts the page together. It is one file that loads nothing, and its policy lets only our own script run."""

import base64
import hashlib
from collections import defaultdict
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from pellucid.binary.reader import read_module
from pellucid.editing.editor import Remark
from pellucid.pipeline.remarks import distinct_remarks, place_of
from pellucid.report import graph
from pellucid.report.history import History
from pellucid.report.listing import Place, list_module
from pellucid.report.losses import vanished_lines, variable_fates
from pellucid.report.sources import source_files, style_sheet
from pellucid.report.visibility import Shown
from pellucid.spirv.text.names import Names
from pellucid.version import VERSION


def render_page(data: bytes, history: History, name: str, flags: list[str], source_folder: Path | None) -> bytes:
    sections = list_module(history.result, Names())
    functions = [section for section in sections.values() if len(section.blocks) > 1]
    remarks: dict[Place, list[Remark]] = defaultdict(list)
    for remark in distinct_remarks(history.outcome.remarks):
        remarks[place_of(remark)[:2]].append(remark)
    places = {*history.stages[0].stops, *history.stages[-1].stops, *(place for place in remarks if place[1])}
    sources = source_files(read_module(data), places, source_folder)
    rows = [place for file in sources for place, _ in file.rows]
    fates = variable_fates(history)
    script = _asset("page.js")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["number"] = "{:,}".format
    page = environment.from_string(_asset("page.html")).render(
        name=name,
        flags=flags,
        version=VERSION,
        input_size=len(data),
        output_size=len(history.outcome.module),
        stages=history.stages,
        sources=sources,
        row_of={place: index for index, place in enumerate(rows)},
        vanished=vanished_lines(history.stages),
        remarks=dict(remarks),
        sections=[*list(sections.values())[1:], sections[0]],
        graphs=[(function, graph.lay_out(function)) for function in functions],
        layout=graph,
        fates=fates,
        stops_judged=sum(fate.stops() for fate in fates),
        stops_shown=sum(fate.stops(Shown.FULLY) for fate in fates),
        Shown=Shown,
        style=Markup(_asset("page.css")),
        light_syntax=Markup(style_sheet("xcode")),
        dark_syntax=Markup(style_sheet("github-dark")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    # A module's strings need not be UTF-8.
    return page.encode("utf-8", "replace")


def _asset(name: str) -> str:
    return files("pellucid.report").joinpath(name).read_text(encoding="utf-8")
