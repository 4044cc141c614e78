"""glslc. It always legalizes HLSL itself, so only its levels are left to do."""

import os

from pellucid.compilers.glslang import STAGES
from pellucid.compilers.job import ANY_DEVICE, STANDARD_OUTPUT, Job

LEVELS = {"-O": ["-O"], "-Os": ["-Os"], "-O0": []}
WITH_VALUE = {"-o", "-I", "-MF", "-MT", "-x", "-flimit-file"}
MAKES_NO_SPIRV = {"-E", "-M", "-MM", "-h", "--help", "--version", "--show-limits"}
CLIENTS = {"vulkan": "vulkan1.0", "opengl": "opengl4.5", "opengl_compat": "opengl4.5"}


def prepare(job: Job, arguments: list[str]) -> bool:
    """Returns whether the command makes SPIR-V."""
    job.escape = str
    job.client = "vulkan1.0"
    switches: set[str] = set()
    sources: list[str] = []
    words = iter(arguments)
    for word in words:
        option = next((option for option in ("-o", "-MF") if word.startswith(option)), word)
        switches.add(option)
        if option in WITH_VALUE:
            value = word.removeprefix(option) or next(words, "")
            if not value:
                return False  # The compiler will say what is missing.
            job.arguments += [option, job.redirect(value) if option in ("-o", "-MF") else value]
        elif word in LEVELS:
            job.level = LEVELS[word]
        else:
            job.arguments.append(word)
            if word.startswith("--target-env="):
                client = word.partition("=")[2]
                job.client = CLIENTS.get(client, client)
            elif word == STANDARD_OUTPUT or (word[:1] != "-" and os.path.isfile(word)):
                sources.append(word)
    if switches & MAKES_NO_SPIRV or not sources:
        return False
    if "-o" not in switches:
        suffix = ".spvasm" if "-S" in switches else ".spv"
        names = [_output_name(source, suffix) for source in sources] if switches & {"-c", "-S"} else ["a.spv"]
        if len(names) == 1:
            job.arguments += ["-o", job.redirect(names[0])]
        else:
            job.in_place = list(dict.fromkeys(names))
    job.settings += [*ANY_DEVICE, "--skip-block-layout"]
    if "-fpreserve-bindings" in switches:
        job.settings.append("--preserve-bindings")
    if job.level and "-g" not in switches:
        job.settings.append("--debug-info=none")
    return True


def _output_name(source: str, suffix: str) -> str:
    name = "a" if source == STANDARD_OUTPUT else os.path.basename(source)
    stem, extension = os.path.splitext(name)
    return (name if extension[1:] in STAGES[:6] else stem) + suffix
