"""The summary of a batch."""

from types import SimpleNamespace

from pellucid.errors import PellucidError


class BatchResult(SimpleNamespace):
    """What became of the inputs of `optimize_files`."""

    written: int
    """How many inputs got their output."""
    duplicates: int
    """How many of those were copies of another input, and cost no optimizing."""
    input_bytes: int
    """The total size of the inputs that got their output."""
    output_bytes: int
    """The total size of their outputs."""
    seconds: float
    """How long the batch took."""
    failures: dict[str, PellucidError]
    """Why each of the other inputs has no new output, by its path, in the order of the paths."""
