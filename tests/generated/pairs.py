"""Links each pair of X.vert.spv and X.frag.spv in some folders, and compares it with optimizing each stage alone.

Both results are validated. Lavapipe draws the original pair and the linked one, and the pixels are compared.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import pellucid
from pellucid.cli.check import make_parser, make_pipeline_checker
from pellucid.execute.ports import ports_of
from pellucid.execute.program import Program
from pellucid.spirv.enums import StorageClass
from support.drawing import CannotDrawError, Drawing, differing_pixels, drawn_pixels
from support.tools import ToolError


def sizes(modules: list[bytes]) -> dict[str, int]:
    programs = [Program(module) for module in modules]
    locations = {port.name for port in ports_of(programs[0], StorageClass.OUTPUT) if port.built_in < 0}
    return {"locations": len(locations), "instructions": sum(len(each.order.instructions) for each in programs)}


def compare_pixels(modules: list[bytes], apart: list[bytes], linked: list[bytes]) -> str:
    try:
        drawing = Drawing(modules, range(1, 7))
        before = drawing.draw(modules)
    except CannotDrawError as error:
        return f"not drawn ({error})"
    except ToolError:
        return "not drawn (lavapipe fails on the original)"
    after = drawing.draw(linked)
    if differing_pixels(before, after, 1e-4):
        if not differing_pixels(drawing.draw(apart), after):
            return "same pixels as the stages optimized alone, which differ from the original"
        return f"PIXELS DIFFER ({differing_pixels(before, after, 1e-4)} of {drawn_pixels(before)})"
    if not drawn_pixels(before):
        return "not drawn (nothing shows)"
    return "same pixels to one part in 10,000" if differing_pixels(before, after) else "same pixels"


def judge(modules: list[bytes], flags: str) -> str:
    checker = make_pipeline_checker(["vertex", "fragment"], modules, make_parser().parse_args([]))
    verdicts = [each.verdict for each in checker.check([*flags.split(), "--skip-validation"])]
    if faults := [fault for each in verdicts for fault in each.faults]:
        return f"FAULT ({faults[0]})"
    gaps = [gap for each in verdicts for gap in each.gaps]
    return f"check has no verdict ({gaps[0]})" if gaps else "check holds"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m generated.pairs", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--flags", default="-O")
    parser.add_argument("--check", action="store_true", help="also judge each pair as `pellucid check` does")
    options, tally = parser.parse_args(), Counter[str]()
    for vertex in sorted(path for folder in options.folders for path in folder.rglob("*.vert.spv")):
        fragment = vertex.with_name(vertex.name.replace(".vert.", ".frag."))
        if not fragment.exists():
            continue
        modules, flags = [vertex.read_bytes(), fragment.read_bytes()], f"{options.flags} --validate"
        try:
            linked = pellucid.optimize_pipeline(modules, flags)
        except pellucid.PellucidError as error:
            tally["refused"] += 1
            print(f"{vertex}: refused: {error.cause}", flush=True)
            continue
        apart = [pellucid.optimize(module, flags) for module in modules]
        alone, together = sizes(apart), sizes(linked)
        verdicts = [
            compare_pixels(modules, apart, linked),
            *[f"MORE {name}" for name in alone if together[name] > alone[name]],
        ]
        if options.check:
            verdicts.append(judge(modules, options.flags))
        tally.update(["pairs", *verdicts])
        for name in alone:
            tally.update({f"{name} alone": alone[name], f"{name} linked": together[name]})
        if not {"same pixels", "check holds"}.issuperset(verdicts):
            print(f"{vertex}: {', '.join(verdicts)}", flush=True)
    print(*(f"{count:8,} {name}" for name, count in sorted(tally.items())), sep="\n")
    return int(any(name.startswith(("MORE", "PIXELS", "FAULT")) for name in tally))


if __name__ == "__main__":
    sys.exit(main())
