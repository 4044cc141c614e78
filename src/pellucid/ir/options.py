"""Settings that apply to a whole run."""

from __future__ import annotations

from pellucid.ir.module import DEFAULT_ID_BOUND


class Options:
    def __init__(self) -> None:
        self.fast_math = False
        self.prefers_size = False  # -Os
        self.keeps_values = False  # -Og
        self.preserves_bindings = False
        self.preserves_interface = False
        self.preserves_spec_constants = False
        self.allows_variable_offsets = False
        self.id_bound = DEFAULT_ID_BOUND
        self.peeling_threshold = 1000
        self.unroll_limit = 8  # Instructions that unrolling may add without a further reason.
        self.target_environment = ""

    def copy(self) -> Options:
        """A run changes its options as it goes, and several threads may share a plan."""
        twin = Options()
        twin.fast_math = self.fast_math
        twin.preserves_bindings = self.preserves_bindings
        twin.preserves_interface = self.preserves_interface
        twin.preserves_spec_constants = self.preserves_spec_constants
        twin.allows_variable_offsets = self.allows_variable_offsets
        twin.id_bound = self.id_bound
        twin.peeling_threshold = self.peeling_threshold
        twin.unroll_limit = self.unroll_limit
        twin.target_environment = self.target_environment
        return twin
