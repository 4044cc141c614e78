"""What one run is asked to do."""

from __future__ import annotations

from pellucid.ir.options import Options
from pellucid.pipeline.passes import Step


class Plan:
    def __init__(self) -> None:
        self.options = Options()
        self.steps: list[Step] = []
        self.is_cut_short = False  # By --stop-after.
        self.debug_level = "full"
        self.strips_source = False
        self.split_debug_path = ""
        self.kept_functions: list[str] = []
        self.wants_remarks = False
        self.verifies_each_step = False
        self.remarks_format = "text"
        self.reports_time = False
        self.prints_each_step = False
        self.validates = False  # --validate: a missing spirv-val is an error.
        self.validates_each_step = False
        self.validator_options: list[str] = []
        self.passes_on_faults = False  # An input that spirv-val rejects gets only a warning.
        self.trusts_input = False  # --skip-validation
        self.legalizes = False  # The input may break the rules that --legalize-hlsl mends.

    def unwatched(self) -> Plan:
        """The same changes to the code, with nothing printed, checked or written besides."""
        twin = Plan()
        twin.options = self.options
        twin.steps = self.steps
        twin.kept_functions = self.kept_functions
        twin.trusts_input = self.trusts_input
        twin.legalizes = self.legalizes
        return twin

    @property
    def is_watched(self) -> bool:
        return self.reports_time or self.prints_each_step or self.validates_each_step
