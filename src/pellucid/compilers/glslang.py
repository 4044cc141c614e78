"""glslang, also known as glslangValidator."""

import os
import re

from pellucid.compilers.formats import listing
from pellucid.compilers.job import ANY_DEVICE, STANDARD_OUTPUT, Job, cannot_honour

STAGES = "vert tesc tese geom frag comp mesh task rgen rint rahit rchit rmiss rcall".split()  # noqa: SIM905
SOURCE = re.compile(rf"[^-].*\.({'|'.join(STAGES)})(\.glsl|\.hlsl)?", re.DOTALL)
LEVELS = {"-O", "-Os", "-Od"}
WITH_VALUE = {
    "-o", "-e", "-S", "--entry-point", "--depfile", "--client", "--target-env", "--vn", "--variable-name", "--sep",
    "--source-entrypoint", "--D", "--define-macro", "--U", "--undef-macro", "--P", "--preamble-text",
}  # fmt: skip
NOT_LEGALIZED = b"WARNING: AST will form illegal SPIR-V; need to transform to legalize"


def prepare(job: Job, arguments: list[str]) -> bool:
    """Returns whether the command makes SPIR-V."""
    switches: list[str] = []
    values: dict[str, str] = {}
    words = iter(arguments)
    for word in words:
        if word not in WITH_VALUE:
            switches.append(word)
            if word not in LEVELS and word not in ("-g0", "--spirv-val", "--spirv-dis"):
                job.arguments.append(word)
        elif (value := next(words, None)) is None:
            return False  # The compiler will say what is missing.
        else:
            values[word] = value
            job.arguments += [word, job.redirect(value) if word in ("-o", "--depfile") else value]
            if word == "--target-env" and not value.startswith("spirv"):
                job.client = value
    makes_spirv = any(re.fullmatch(r"-[VG]\d*|-H", word) for word in switches) or {"--client", "--target-env"} & {
        *values
    }
    if not makes_spirv or {"-E", "-c", "-h", "--help"} & set(switches):
        return False
    if "-H" in switches:
        raise cannot_honour("-H", "Give -V --spirv-dis, which prints the optimized module as standard assembly.")
    sources = [match for word in switches if (match := SOURCE.fullmatch(word))]
    if "-o" not in values:
        _name_outputs(job, [values["-S"]] if "-S" in values else [source[1] for source in sources])
    if "--spirv-dis" in switches:
        job.listings[STANDARD_OUTPUT] = listing
    is_opengl = "opengl" in (job.client, values.get("--client", "")[:6]) or any(word[:2] == "-G" for word in switches)
    job.client = "" if "--no-link" in switches else "opengl4.5" if is_opengl else job.client or "vulkan1.0"
    _choose_passes(job, switches, "-D" in switches or any(source[2] == ".hlsl" for source in sources))
    return True


def _name_outputs(job: Job, stages: list[str]) -> None:
    names = list(dict.fromkeys(f"{stage}.spv" for stage in stages))
    if len(names) == 1:
        job.arguments += ["-o", job.redirect(names[0])]
    else:
        job.in_place = [os.path.join(os.curdir, name) for name in names]


def _choose_passes(job: Job, switches: list[str], is_hlsl: bool) -> None:
    job.added = ["-Od"]
    job.arguments += job.added
    job.settings += [*ANY_DEVICE, "--validate" if "--spirv-val" in switches else "--skip-block-layout"]
    if "-g0" in switches:
        job.settings.append("--debug-info=none")
    if "-Od" in switches:
        job.settings += ["--before-hlsl-legalization"] if is_hlsl else []
        return
    if is_hlsl:
        job.before = lambda _: ["--legalize-hlsl"]
        job.silenced = NOT_LEGALIZED
    job.level = ["-Os"] if "-Os" in switches else ["-O"] if "-O" in switches or is_hlsl else []
