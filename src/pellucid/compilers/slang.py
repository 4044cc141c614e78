"""slangc."""

import os
import re
from collections.abc import Iterator
from itertools import takewhile

from pellucid.compilers.job import ANY_DEVICE, STANDARD_OUTPUT, Job, cannot_honour

LEVEL = re.compile(r"-O([0-3]|none|default|high|maximal)?")
TARGETS = {"spirv", "spirv-asm", "spirv-assembly"}
SUFFIXES = (".spv", ".spv-asm")
WITH_VALUE = {"-o", "-depfile", "-target", "-entry", "-source-embed-style", "-separate-debug-info-output", "-D", "-I"}
MAKES_NO_SPIRV = {"-h", "-help", "--help", "-E", "-output-preprocessor", "-no-codegen", "-skip-codegen"}


def prepare(job: Job, arguments: list[str]) -> bool:
    """Returns whether the command makes SPIR-V."""
    job.level = ["-O"]
    given: dict[str, list[str]] = {}
    words = iter(arguments)
    for word in takewhile(lambda word: word != "--", words):
        given.setdefault(word, [])
        if word in WITH_VALUE:
            value = next(words, "")
            given[word].append(value)
            if word != "-separate-debug-info-output":
                job.arguments += [word, _redirect(job, value, arguments) if word in ("-o", "-depfile") else value]
        elif level := LEVEL.fullmatch(word):
            job.level = [] if level[1] in ("0", "none") else ["-O"]
        elif word.startswith("-X"):
            _take_downstream_options(job, word, words)
        elif word != "-separate-debug-info":
            job.arguments.append(word)
    outputs = given.get("-o", [])
    kinds = {target in TARGETS for target in given.get("-target", [])} or {path.endswith(SUFFIXES) for path in outputs}
    if True not in kinds or MAKES_NO_SPIRV & set(given) or "" in outputs:
        return False
    if False in kinds:
        raise cannot_honour("-target", "One level holds for all its targets, so give SPIR-V a command of its own.")
    if "binary-text" in given.get("-source-embed-style", []):
        raise cannot_honour("-source-embed-style binary-text", "Give u8 or u32.")
    if not outputs:
        if len(given.get("-entry", [])) > 1:
            raise cannot_honour("-entry", "With several entry points, name the output with -o.")
        job.arguments += ["-o", _redirect(job, STANDARD_OUTPUT, arguments)]
    job.added = ["-O0"]
    job.arguments += [*job.added, *(["--", *words] if "--" in arguments else [])]
    job.client = "vulkan1.4"
    job.settings += [*ANY_DEVICE, *_settings(given)]
    return True


def _redirect(job: Job, path: str, arguments: list[str]) -> str:
    is_embedded = "-source-embed-style" in arguments and "none" not in arguments
    return job.redirect(path, "output.h" if path == STANDARD_OUTPUT and is_embedded else "")


def _take_downstream_options(job: Job, word: str, words: Iterator[str]) -> None:
    """`-Xtool option`, or `-Xtool... options -X.`"""
    is_list = word.endswith("...")
    options = list(takewhile(lambda word: word != "-X.", words)) if is_list else [next(words, "")]
    if word.removesuffix("...") == "-Xspirv-opt":
        job.after += options
    else:
        job.arguments += [word, *options, *(["-X."] if is_list else [])]


def _settings(given: dict[str, list[str]]) -> Iterator[str]:
    if "-preserve-params" in given:
        yield "--preserve-bindings"
    if "-skip-spirv-validation" in given:
        yield "--skip-validation"
    if "-fvk-use-dx-layout" in given or "-fvk-use-c-layout" in given:
        yield "--skip-block-layout"
    if "-separate-debug-info" in given:
        beside = [f"{os.path.splitext(path)[0]}.dbg.spv" for path in given.get("-o", []) if path != STANDARD_OUTPUT]
        paths = given.get("-separate-debug-info-output") or beside
        if not paths:
            raise cannot_honour("-separate-debug-info", "Name the file with -separate-debug-info-output.")
        yield f"--split-debug={paths[-1]}"
