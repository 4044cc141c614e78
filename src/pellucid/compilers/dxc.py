"""DXC."""

import os
import re
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from pellucid.compilers.formats import dxc_header, listing
from pellucid.compilers.hlsl_modules import count_bindings, has_structs_and_arrays, needs_legalization, shared_bindings
from pellucid.compilers.job import STANDARD_OUTPUT, Job, cannot_honour
from pellucid.errors import PellucidError, UsageError
from pellucid.files import read_file

# Their value may be joined to them.
JOINABLE = ("-Fo", "-Fh", "-Fc", "-Fe", "-Fd", "-Vn", "-MF", "-E", "-T", "-D", "-I")
LEVEL = re.compile(r"-O[0-3d]")
MAKES_NO_SPIRV = {"-P", "-M", "-dumpbin", "-ast-dump", "-help", "--help", "-?", "--version", "-Odump"}
CLIENTS = {"vulkan1.1spirv1.4": "vulkan1.1spv1.4", "universal1.5": "spv1.5"}
SETTINGS = {
    "-Vd": "--skip-validation",
    "-fspv-preserve-bindings": "--preserve-bindings",
    "-fspv-preserve-interface": "--preserve-interface",
    "-fspv-print-all": "--print-all",
    "-fvk-use-scalar-layout": "--scalar-block-layout",
    "-fvk-use-dx-layout": "--skip-block-layout",
    "-fcgl": "--before-hlsl-legalization",
}
LISTING_STYLES = ("-Cc", "-Ni", "-No", "-Lx")
STRUCT_AND_ARRAY = """struct Group { Texture2D map; }; Group group; Texture2D maps[2];
float4 main() : SV_Target { return group.map.Load(0) + maps[0].Load(0) + maps[1].Load(0); }
"""


def prepare(job: Job, arguments: list[str]) -> bool:
    """Returns whether the command makes SPIR-V."""
    given: dict[str, str] = {}
    level = "-O3"
    words = iter(_with_response_files(arguments))
    for word in words:
        # On every system an option may start with a slash.
        spelt = f"-{word[1:]}" if word[:1] == "/" and not os.path.exists(word) else word
        option = next((option for option in JOINABLE if spelt.startswith(option)), "")
        if option:
            value = given[option] = spelt.removeprefix(option) or next(words, "")
            if option not in ("-Fo", "-Fh", "-Fc", "-Vn", "-MF"):
                job.arguments += [word] if spelt != option else [word, value]
            continue
        option, _, given[option] = spelt.partition("=")
        if option == "-fspv-max-id":
            given[option] = given[option] or next(words, "")
        elif LEVEL.fullmatch(option):
            level = option
        if option not in ("-fspv-max-id", "-Oconfig", "-fspv-print-all", "-MD"):
            job.arguments.append(word)
    if "-spirv" not in given or MAKES_NO_SPIRV & set(given) or "" in [given.get(option) for option in JOINABLE]:
        return False
    if "-Oconfig" in given and any(LEVEL.fullmatch(option) for option in given):
        raise UsageError("-Oconfig should not be used together with -O")
    sources = [word for word in given if os.path.isfile(word)]
    _name_outputs(job, given, sources)
    job.added = [option for option in ("-fcgl", "-Vd") if option not in given]
    job.arguments += job.added
    client = given.get("-fspv-target-env", "vulkan1.0")
    job.validates = True
    job.client = CLIENTS.get(client, client)
    job.settings += [flag for option, flag in SETTINGS.items() if option in given]
    job.settings += [] if "-fvk-use-gl-layout" in given else ["--relax-block-layout"]
    job.settings += [f"--max-id-bound={given['-fspv-max-id']}"] if "-fspv-max-id" in given else []
    if "-fcgl" not in given:
        job.level = given["-Oconfig"].split(",") if "-Oconfig" in given else [] if level in ("-O0", "-Od") else ["-O"]
        job.before = partial(_legalization, job.program, given, sources, bool(job.level))
        job.after = ["--trim-capabilities"]
    return True


def _with_response_files(arguments: list[str]) -> list[str]:
    words: list[str] = []
    for word in arguments:
        if word.startswith("@") and os.path.isfile(word[1:]):
            text = read_file(word[1:], word[1:]).decode("utf-8-sig", "surrogateescape")
            words += [each.replace('"', "") for each in re.findall(r'#.*|((?:"[^"]*"|\S)+)', text) if each]
        else:
            words.append(word)
    return words


def _name_outputs(job: Job, given: dict[str, str], sources: list[str]) -> None:
    job.escape = str
    job.arguments += ["-Fo", job.redirect(given.get("-Fo", ""))]
    if "-MF" in given or ("-MD" in given and sources):
        job.arguments += ["-MF", job.redirect(given.get("-MF") or f"{os.path.splitext(sources[0])[0]}.d")]
    if "-Fh" in given:
        job.listings[given["-Fh"]] = partial(dxc_header, given.get("-Vn") or f"g_{given.get('-E', 'main')}")
    if "-Fc" in given or not {"-Fo", "-Fh"} & set(given):
        job.listings[given.get("-Fc", STANDARD_OUTPUT)] = listing
    for style in LISTING_STYLES:
        if style in given and job.listings:
            raise cannot_honour(style, "`pellucid dis` has --color and --offsets.")


def _splits_arrays_with_structs(program: str) -> bool:
    """In DXC 1.8, one struct of resources makes every array of them take a binding for each element. This asks it."""
    with tempfile.TemporaryDirectory(prefix="pellucid-") as scratch:
        source, output = Path(scratch, "probe.hlsl"), Path(scratch, "probe.spv")
        source.write_text(STRUCT_AND_ARRAY)
        subprocess.run([program, "-spirv", "-T", "ps_6_0", source, "-Fo", output], capture_output=True)
        if not output.exists():
            raise PellucidError(f"cannot tell how {program} binds arrays beside a struct of resources")
        return count_bindings(output.read_bytes()) > 2


def _legalization(program: str, given: dict[str, str], sources: list[str], optimizes: bool, module: bytes) -> list[str]:
    """What DXC does to every module, whatever its level."""
    flattens = "-fspv-flatten-resource-arrays" in given or (
        has_structs_and_arrays(module) and _splits_arrays_with_structs(program)
    )
    extras = ["--reduce-load-size"] if "-fspv-reduce-load-size" in given else []
    extras += ["--fix-func-call-param"] if "-fspv-fix-func-call-arguments" in given else []
    if {"-pack-optimized", "-pack_optimized"} & set(given):
        extras.append("--passes=split-packed-varyings,simplify,all-dead-code,unused-interface-variables")
    combines = any(b"combinedImageSampler" in read_file(source, source) for source in sources)
    passes = ["--upgrade-memory-model"] if "-fspv-use-vulkan-memory-model" in given else []
    if optimizes or flattens or extras or combines or needs_legalization(module):
        passes.append("--legalize-hlsl")
    if flattens:
        passes += ["--replace-desc-array-access-using-var-index", "--descriptor-scalar-replacement"]
    if combines and (shared := shared_bindings(module)):
        passes.append(f"--convert-to-sampled-image={' '.join(shared)}")
    return passes + extras
