"""Values as a person writes them: in a JSON file, or after the equals sign of an option."""

import json
import math
import os
import re
from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple

from pellucid.cli.files import display_name, read_input
from pellucid.errors import UsageError
from pellucid.execute.constants import bits_of, number_of
from pellucid.execute.values import scalar_name
from pellucid.ir.nodes import Type

_INTEGER = re.compile(r"([-+]?)(0x[0-9a-f]{1,32}|\d{1,400})u?", re.ASCII | re.IGNORECASE)
_FLOAT = re.compile(r"([-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf|infinity|nan))f?", re.ASCII | re.IGNORECASE)
_LONGEST_QUOTE = 40


class Assignment(NamedTuple):
    name: str
    value: Any  # As JSON has them. A string that spells no number names a file.
    origin: str  # The option or the file that gave it.
    folder: str = ""  # Where the files that it names are.

    def refusal(self, cause: str, advice: str = "") -> UsageError:
        return UsageError(f"{self.origin}: {cause}", advice=advice)

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)


class InputsFile(str):
    """The path of a JSON file, which is read once however often it is asked: it may be a pipe."""

    @cached_property
    def assignments(self) -> list[Assignment]:
        name = display_name(self)
        found = _parse_json(read_input(self), name)
        if not isinstance(found, dict):
            raise UsageError(f"{name} holds no JSON object", advice='It needs names and values: {"gain": 2.5}')
        return [Assignment(key, value, name, os.path.dirname(self)) for key, value in found.items()]


def parse_value(text: str, origin: str) -> Any:
    """JSON, or numbers with commas between them, or else the name of a file."""
    if text.lstrip().startswith(("[", "{", '"')):
        return _parse_json(text, origin)
    numbers = [spelt_number(word) for word in text.split(",")]
    return text if None in numbers else numbers if len(numbers) > 1 else numbers[0]


def spelt_number(text: str) -> float | None:
    text = text.strip()
    if whole := _INTEGER.fullmatch(text):
        return int(whole[1] + whole[2], 16 if whole[2][:2].lower() == "0x" else 10)
    fraction = _FLOAT.fullmatch(text)
    return float(fraction[1]) if fraction else {"true": True, "false": False}.get(text.lower())


def number_for(scalar: Type, value: Any, name: str, given: Assignment) -> float:
    """Floats may round, but no number may overflow or lose its fraction."""
    number = spelt_number(value) if isinstance(value, str) else value
    if not isinstance(number, int | float):
        raise given.refusal(f"`{name}` needs a number, not {quoted(value)}")
    try:
        held = number_of(bits_of(number if not scalar.is_float else float(number), scalar), scalar)
        fits = math.isfinite(held) == math.isfinite(number) if scalar.is_float else held == number
    except (OverflowError, ValueError):
        fits = False
    if not fits or not (scalar.is_float or scalar.is_integer or scalar.is_bool):
        raise given.refusal(f"`{name}` has the type {scalar_name(scalar)}, which has no room for {quoted(value)}")
    return float(number) if scalar.is_float else held


def quoted(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."


def _parse_json(content: bytes | str, origin: str) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for name, count in Counter(name for name, _ in pairs).most_common(1):
            if count > 1:
                raise UsageError(f"{origin} gives `{name}` {count} values")
        return dict(pairs)

    try:
        return json.loads(content, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        advice = "JSON has no comments and no comma before a closing bracket, and its names stand in double quotes."
        advice = advice if error.doc.strip() else "It is empty."
        cause = f"{origin}:{error.lineno}:{error.colno}: this is not JSON: {error.msg.lower().removesuffix(' at')}"
        raise UsageError(cause, advice=advice) from None
    except UnicodeDecodeError as error:
        raise UsageError(f"{origin} is not Unicode text, at byte {error.start}", advice="Save it as UTF-8.") from None
    except (RecursionError, ValueError):
        raise UsageError(f"{origin} nests too deeply, or holds a number that is too long") from None
