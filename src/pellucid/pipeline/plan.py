"""What one run is asked to do."""

from __future__ import annotations

from pellucid.ir.options import Options
from pellucid.pipeline.passes import Step


class Plan:
    def __init__(self) -> None:
        self.options = Options()
        self.steps: list[Step] = []
        self.debug_level = "full"
        self.strips_source = False
        self.split_debug_path = ""
        self.kept_functions: list[str] = []
        self.wants_remarks = False
        self.verifies_each_step = False
