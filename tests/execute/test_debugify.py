"""The synthetic debug info that every file test gets must be able to catch a fault."""

import pellucid
from pellucid.analysis.flow import instructions_of
from pellucid.binary.reader import read_module
from pellucid.binary.writer import write_module
from pellucid.execute.comparison import compare
from pellucid.execute.same_code import code_difference
from pellucid.execute.verdict import AS_EXECUTED
from support.commands import compile_case
from support.debugify import SyntheticCheck, debugify
from support.tools import validate


def test_it_is_valid_and_leaves_the_code_alone() -> None:
    plain = compile_case("early_returns.comp", debug_info=False)
    synthetic = debugify(plain)
    validate(synthetic)
    assert code_difference(synthetic, plain) is None
    assert compare(synthetic, synthetic, [1]).variables[AS_EXECUTED].percent == 100


def test_it_catches_an_optimizer_that_moves_records() -> None:
    def optimize(data: bytes, flags: str) -> bytes:
        module = read_module(pellucid.optimize(data, flags))
        for instruction in instructions_of(module.functions[0]):
            record = instruction.last_record
            if record and record.value and record.value.type.is_scalar:
                record.value = module.scalar(record.value.type, 12345)
        return write_module(module)

    plain = compile_case("if_conversion.comp", debug_info=False)
    assert "wrong value" in SyntheticCheck(plain, optimize).complaint("-O", optimize(plain, "-O"), lambda _: "")
