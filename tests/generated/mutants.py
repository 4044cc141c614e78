"""Measures how many changed copies of a shader `pellucid check --against` lets pass.

Each mutant is a valid module with one change. Some changes alter nothing, so those that pass are printed, and for a
shader that lavapipe can run, with whether it tells the two apart.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

from pellucid.cli.check import make_checker, make_parser
from pellucid.reduce.listing import Item, Listing
from pellucid.spirv.enums import Decoration
from pellucid.spirv.grammar import enumerant_name, opcode_name
from pellucid.spirv.opcodes import Op
from support.lavapipe import run_compute, seeded_words
from support.shaders import PROGRAMS, compile_shader, sources_under
from support.tools import ROOT, ToolError, validate

SIBLINGS = [
    [Op.I_ADD, Op.I_SUB, Op.I_MUL],
    [Op.F_ADD, Op.F_SUB, Op.F_MUL, Op.F_DIV],
    [Op.BITWISE_AND, Op.BITWISE_OR, Op.BITWISE_XOR],
    [Op.SHIFT_LEFT_LOGICAL, Op.SHIFT_RIGHT_LOGICAL],
    [Op.LOGICAL_AND, Op.LOGICAL_OR],
    [Op.I_EQUAL, Op.I_NOT_EQUAL, Op.U_LESS_THAN, Op.U_LESS_THAN_EQUAL, Op.U_GREATER_THAN, Op.S_LESS_THAN],
    [Op.F_ORD_LESS_THAN, Op.F_ORD_GREATER_THAN],
    [Op.DPDX, Op.DPDY],
]
NUMBERED = (Decoration.BINDING, Decoration.DESCRIPTOR_SET, Decoration.LOCATION, Decoration.SPEC_ID)
DEMANDS = (
    Decoration.NON_UNIFORM, Decoration.FLAT, Decoration.COHERENT, Decoration.VOLATILE, Decoration.NO_CONTRACTION,
    Decoration.INVARIANT,
)  # fmt: skip

Change = tuple[int, Item | None, str]  # Where, what stands there instead, and that in words.


def with_word(item: Item, place: int, word: int) -> Item:
    return item._replace(words=(*item.words[:place], word, *item.words[place + 1 :]))


def operand_changes(listing: Listing, random: Random) -> Iterator[Change]:
    constants = [item for item in listing.items[: listing.code_start] if item.opcode == Op.CONSTANT]
    for block in listing.blocks:
        for index in range(block.start + 1, block.end + 1):
            item = listing.items[index]
            for place in item.places[bool(item.type) :]:
                old = listing.definitions[item.words[place]]
                others = [each for each in constants + listing.items[block.start : index] if each.type == old.type]
                if old.type and (others := [each for each in others if each.result != old.result]):
                    new = random.choice(others).result
                    text = f"{opcode_name(item.opcode)} %{item.result} takes %{new} for %{old.result}"
                    yield index, with_word(item, place, new), text


def opcode_changes(listing: Listing, random: Random) -> Iterator[Change]:
    for index, item in enumerate(listing.items):
        for family in (each for each in SIBLINGS if item.opcode in each):
            new = random.choice([each for each in family if each != item.opcode])
            yield index, item._replace(opcode=new), f"{opcode_name(item.opcode)} %{item.result} is {opcode_name(new)}"


def constant_changes(listing: Listing, random: Random) -> Iterator[Change]:
    for index, item in enumerate(listing.items):
        if item.opcode in (Op.CONSTANT, Op.SPEC_CONSTANT) and listing.users.get(item.result):
            is_float = listing.definitions[item.type].opcode == Op.TYPE_FLOAT
            bits = item.words[2]
            bits = (bits ^ 1 << random.randint(20, 23) if bits else 0x3F000000) if is_float else bits + 1 & 0xFFFFFFFF
            yield index, with_word(item, 2, bits), f"constant %{item.result} is {bits:#x}, not {item.words[2]:#x}"


def declaration_changes(listing: Listing, random: Random) -> Iterator[Change]:
    for index, item in enumerate(listing.items[: listing.code_start]):
        if item.opcode == Op.EXECUTION_MODE:
            change = with_word(item, 2, item.words[2] // 2 or 2) if len(item.words) > 2 else None
            yield index, change, f"the mode {enumerant_name('ExecutionMode', item.words[1])} is changed or gone"
        elif item.opcode in (Op.DECORATE, Op.MEMBER_DECORATE):
            kind = item.words[1 + (item.opcode == Op.MEMBER_DECORATE)]
            name = f"{enumerant_name('Decoration', kind)} of %{item.words[0]}"
            if kind in DEMANDS:
                yield index, None, f"{name} is gone"
            elif kind in (*NUMBERED, Decoration.OFFSET, Decoration.ARRAY_STRIDE):
                step = random.randint(1, 3) if kind in NUMBERED else 16
                yield index, with_word(item, len(item.words) - 1, item.words[-1] + step), f"{name} is {step} more"


def mutants(module: bytes, count: int) -> Iterator[tuple[bytes, str]]:
    listing, random = Listing.read(module), Random(0)
    kinds = (operand_changes, constant_changes, opcode_changes, declaration_changes)
    pools = [random.sample(found, len(found)) for kind in kinds if (found := list(kind(listing, random)))]
    while count and (pools := [pool for pool in pools if pool]):
        index, item, text = random.choices(pools, [len(pool) ** 0.3 for pool in pools])[0].pop()
        items = [*listing.items[:index], *filter(None, [item]), *listing.items[index + 1 :]]
        mutant = listing.with_items(items).to_bytes()
        try:
            validate(mutant)
        except ToolError:
            continue
        count -= 1
        yield mutant, text


def differs_on_driver(module: bytes, mutant: bytes) -> bool:
    inputs = [{(0, 0): seeded_words(seed)} for seed in range(1, 9)]
    return any(run_compute(module, buffers=each).output != run_compute(mutant, buffers=each).output for each in inputs)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m generated.mutants", description=__doc__)
    parser.add_argument("sources", nargs="*", type=Path, help="by default, the example programs and the shapes")
    parser.add_argument("--each", type=int, default=25, help="the most mutants of one shader")
    options = parser.parse_args()
    tally: Counter[str] = Counter()
    for path in options.sources or PROGRAMS + sources_under(ROOT / "tests/shaders/shapes"):
        module = compile_shader(path.resolve(), debug_info=False)
        checker = make_checker(module, make_parser().parse_args([]))
        for mutant, text in mutants(module, options.each):
            verdict = checker.check_against(mutant, ["--skip-validation"]).verdict
            outcome = "faults" if verdict.faults else "not judged" if verdict.gaps else "passed"
            if outcome == "passed" and path.resolve() in PROGRAMS:
                outcome += ", but differ on lavapipe" if differs_on_driver(module, mutant) else ", alike on lavapipe"
            tally[outcome] += 1
            if outcome.startswith("passed"):
                print(f"{path.name}: {outcome}: {text}", flush=True)
        print(f"after {path.name}: " + ", ".join(f"{count} {name}" for name, count in tally.items()), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
