"""Sorts the words of a command line into flags, a command's own options, and paths."""

from __future__ import annotations

from pellucid.errors import UsageError
from pellucid.pipeline.settings import SETTINGS
from pellucid.pipeline.table import all_passes, pass_for_flag


class Arguments:
    def __init__(self) -> None:
        self.flags: list[str] = []  # For `parse_flags`: each a single word, with config files read in.
        self.own: dict[str, str] = {}  # The command's own options. A switch has the value "".
        self.paths: list[str] = []


def split_arguments(words: list[str], own_options: dict[str, str]) -> Arguments:
    """Refuses unknown flags, and missing or surplus arguments.

    `own_options` maps each option of the calling command to the name of its argument, or to "" for a switch.
    """
    arguments = Arguments()
    _sort_words(arguments, words, [], own_options)
    return arguments


def check_argument(name: str, expected: str, value: str) -> None:
    if value and not expected:
        raise UsageError(f"{name} takes no argument, but was given `{value}`")
    if not value and _is_required(expected):
        raise UsageError(f"{name} needs an argument", "", f"Write {spell(name, expected)}.")


def spell(flag: str, argument: str) -> str:
    """A flag with its argument, as the help shows it."""
    if not argument:
        return flag
    name = argument.removeprefix("[").removesuffix("]") if argument.startswith("[") else argument
    placeholder = name if "|" in name or "<" in name else f"<{name}>"
    if not _is_required(argument):
        return f"{flag}[={placeholder}]"
    return f"{flag}{' ' if len(flag) == 2 else '='}{placeholder}"


def suggest(word: str, known: list[str]) -> str:
    """Advice that names the nearest known word, or "" if none is near."""
    import difflib

    by_stem = {name.lstrip("-").lower(): name for name in known}
    stem = word.lstrip("-").lower().replace("_", "-")
    nearest = difflib.get_close_matches(stem, list(by_stem), 1) or [name for name in by_stem if stem and stem in name]
    return f"Did you mean {by_stem[nearest[0]]}?" if nearest else ""


def _is_required(argument: str) -> bool:
    return argument != "" and not argument.startswith("[")


def _sort_words(arguments: Arguments, words: list[str], places: list[str], own_options: dict[str, str]) -> None:
    """`places` says where each word of a config file stands. It is empty for the command line."""
    index = 0
    while index < len(words):
        word = words[index]
        if word == "--" and not places:
            arguments.paths.extend(words[index + 1 :])
            return
        if word == "-" or not word.startswith("-"):
            arguments.paths.append(word)
            index += 1
            continue
        try:
            following = words[index + 1] if index + 1 < len(words) else ""
            index += _take_flag(arguments, word, following, own_options, bool(places))
        except UsageError as error:
            raise UsageError(error.cause, places[index] if places else error.place, error.advice) from None


def _take_flag(arguments: Arguments, word: str, following: str, own_options: dict[str, str], in_config: bool) -> int:
    """Returns how many words the flag took."""
    name, equals, value = word.partition("=")
    if name == "--O" or name == "--Os":  # spirv-opt takes these too.
        name = name[1:]
    elif word[:2] in own_options and word[2:].isdigit():  # As in -j8.
        name, equals, value = word[:2], "=", word[2:]
    expected = _argument_of(name, own_options)
    takes_next = not equals and _is_required(expected) and _can_be_value(name, following, own_options)
    if takes_next:
        value = following
    check_argument(name, expected, value)
    if name in own_options:
        if arguments.own.setdefault(name, value) != value:
            raise UsageError(f"{name} is given twice, as `{arguments.own[name]}` and as `{value}`")
    elif name == "-Oconfig":
        if in_config:
            raise UsageError("-Oconfig may not be used inside a config file", "", "Give both on the command line.")
        from pellucid.pipeline.config_files import read_config

        words, places = read_config(value)
        _sort_words(arguments, words, places, own_options)
    else:
        arguments.flags.append(f"{name}={value}" if value else name)
    return 2 if takes_next else 1


def _can_be_value(name: str, word: str, own_options: dict[str, str]) -> bool:
    """A flag whose argument was forgotten must not swallow the next flag, or the input."""
    if name in own_options:
        return word not in own_options and word not in SETTINGS and not word.startswith("--")
    # Taking `--split-debug in.spv` at its word could overwrite the input, so a module needs the equals sign.
    return not word.startswith("-") and not word.endswith((".spv", ".spvasm"))


def _argument_of(name: str, own_options: dict[str, str]) -> str:
    if name in own_options:
        return own_options[name]
    if name in SETTINGS:
        return SETTINGS[name].argument
    entry = pass_for_flag(name[2:]) if name.startswith("--") else None
    if entry is not None:
        return entry.argument
    known = list(own_options) + list(SETTINGS) + [f"--{flag}" for other in all_passes() for flag in other.flags]
    if name[:2] == "-O" and name[2:].isdigit():
        advice = "The levels are -O, -Os and -Og."
    else:
        advice = suggest(name, [*known, "--help", "--version"]) or "`pellucid-opt --help` lists the flags."
    raise UsageError(f"there is no flag {name}", "", advice)
