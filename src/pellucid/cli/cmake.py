"""`pellucid cmake-dir`: where the CMake module is."""

import argparse
from pathlib import Path

import pellucid
from pellucid.cli.files import print_output


def main(arguments: list[str]) -> int:
    description = "Print the folder of the CMake module, as in `cmake -DPellucid_DIR=$(pellucid cmake-dir)`."
    argparse.ArgumentParser("pellucid cmake-dir", description=description).parse_args(arguments)
    print_output(f"{Path(pellucid.__file__).with_name('cmake').as_posix()}\n")
    return 0
