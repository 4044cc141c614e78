"""Adds a pass to the table for the length of one test."""

from collections.abc import Callable

import pytest

from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Function
from pellucid.pipeline import table
from pellucid.pipeline.passes import Pass


def plant_pass(monkeypatch: pytest.MonkeyPatch, name: str, action: Callable[[Editor, Function], None]) -> None:
    monkeypatch.setitem(table._LOADED, name, Pass(name, "", on_function=action))
