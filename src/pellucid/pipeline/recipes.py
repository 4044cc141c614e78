"""The passes that each -O flag stands for."""

from __future__ import annotations

from pellucid.hints import Final

RECIPES: Final = {
    "-O": ["dead-globals", "compact-ids"],
    "-Os": ["dead-globals", "compact-ids"],
    "-Og": ["dead-globals", "compact-ids"],
}
