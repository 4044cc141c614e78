"""The order of a module's sections."""

from __future__ import annotations

from pellucid.hints import Final


class Section:
    START: Final = 0
    CAPABILITIES: Final = 1
    EXTENSIONS: Final = 2
    MEMORY_MODEL: Final = 3
    ENTRY_POINTS: Final = 4
    MODES: Final = 5
    SOURCES: Final = 6
    NAMES: Final = 7
    ANNOTATIONS: Final = 8
    GLOBALS: Final = 9
