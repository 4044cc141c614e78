"""Fuzzes one of the readers with atheris. Further arguments go to libFuzzer, as in -max_total_time=60."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["pellucid"]):
    from pellucid.errors import InvalidModuleError, UnsupportedError, UsageError
    from pellucid.pipeline import config_files  # noqa: F401  (Loaded lazily, it would go uninstrumented.)
    from pellucid.pipeline.flags import parse_flags
    from pellucid.pipeline.runner import run_plan
    from pellucid.pipeline.settings import SETTINGS
    from pellucid.pipeline.table import all_passes
    from pellucid.spirv.assembler import assemble
    from pellucid.spirv.disassembler import disassemble

from fuzz.mutator import mutate
from fuzz.seeds import SEEDS, load_seeds

LONGEST_INPUT = 8192
CONFIG = SEEDS.parent / "input.cfg"


def read_binary(data: bytes) -> None:
    with suppress(InvalidModuleError, UnsupportedError):
        run_plan(data, parse_flags([]))


def read_assembly(data: bytes) -> None:
    with suppress(InvalidModuleError):
        assemble(data.decode(errors="surrogateescape"), preserve_numeric_ids=len(data) % 2 == 1)


def read_config(data: bytes) -> None:
    CONFIG.write_bytes(data)
    with suppress(UsageError):
        parse_flags([f"-Oconfig={CONFIG}"])


def mutate_binary(data: bytes, longest: int, seed: int) -> bytes:
    """Changes to bytes alone seldom get past the lengths of the instructions."""
    if seed % 2:
        with suppress(InvalidModuleError):
            return mutate(data, seed)[:longest]
    return atheris.Mutate(data, longest)


def first_inputs(reader: str, seeds: Path) -> list[bytes]:
    if reader == "config":
        flags = [*SETTINGS, *(f"--{flag}" for entry in all_passes() for flag in entry.flags)]
        return [f'# a comment\n{flag}\n{flag}="1:2"\n'.encode() for flag in flags]
    modules = [module for module in load_seeds(seeds) if len(module) <= LONGEST_INPUT]
    return modules if reader == "binary" else [disassemble(module).encode() for module in modules]


def main() -> None:
    readers = {"binary": read_binary, "assembly": read_assembly, "config": read_config}
    parser = argparse.ArgumentParser(prog="python -m fuzz.readers", description=__doc__)
    parser.add_argument("reader", choices=readers)
    parser.add_argument("--seeds", type=Path, default=SEEDS, help="a folder of modules; filled if it does not exist")
    parser.add_argument("--out", type=Path, default=SEEDS.parent, help="the folder for the corpus and for faults")
    options, others = parser.parse_known_args()
    corpus = options.out / options.reader
    corpus.mkdir(parents=True, exist_ok=True)
    CONFIG.parent.mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(first_inputs(options.reader, options.seeds)):
        (corpus / f"seed-{number}").write_bytes(data)
    settings = [f"-max_len={LONGEST_INPUT}", "-timeout=60", "-print_final_stats=1", f"-artifact_prefix={corpus}-"]
    mutator = {"custom_mutator": mutate_binary} if options.reader == "binary" else {}
    atheris.Setup([sys.argv[0], str(corpus), *settings, *others], readers[options.reader], **mutator)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
