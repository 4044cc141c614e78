"""Rules for masks and shifts."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.passes.scalar.rules.notation import Rule

BITWISE_RULES: Final = [
    # Identities.
    Rule("And(x, 0) -> 0"),
    Rule("And(x, -1) -> x"),
    Rule("And(x, x) -> x"),
    Rule("Or(x, 0) -> x"),
    Rule("Or(x, -1) -> -1"),
    Rule("Or(x, x) -> x"),
    Rule("Xor(x, 0) -> x"),
    Rule("Xor(x, -1) -> Not(x)"),
    Rule("Xor(x, x) -> 0"),
    Rule("Not(Not(x)) -> x"),
    Rule("BitReverse(BitReverse(x)) -> x"),
    Rule("And(x, Not(x)) -> 0"),
    Rule("Or(x, Not(x)) -> -1"),
    Rule("ShiftLeft(x, 0) -> x"),
    Rule("ShiftLeft(0, x) -> 0"),
    Rule("ShiftRight(x, 0) -> x"),
    Rule("ShiftRight(0, x) -> 0"),
    Rule("ShiftRightArithmetic(x, 0) -> x"),
    Rule("ShiftRightArithmetic(0, x) -> 0"),
    # Operands that repeat.
    Rule("And(Or(x, y), x) -> x"),
    Rule("Or(And(x, y), x) -> x"),
    Rule("And(And(x, y), x) -> And(x, y)"),
    Rule("Or(Or(x, y), x) -> Or(x, y)"),
    Rule("Xor(Xor(x, y), x) -> y"),
    Rule("Xor(Not(x), Not(y)) -> Xor(x, y)"),
    Rule("And(Not(x), Not(y)) => Not(Or(x, y))"),
    Rule("Or(Not(x), Not(y)) => Not(And(x, y))"),
    Rule("Or(And(x, y), And(x, z)) => And(x, Or(y, z))"),
    Rule("Xor(And(x, y), And(x, z)) => And(x, Xor(y, z))"),
    Rule("And(Or(x, y), Or(x, z)) => Or(x, And(y, z))"),
    # Choosing bits by a mask.
    Rule("Or(And(x, y), And(Not(x), z)) => Xor(And(Xor(y, z), x), z)"),
    Rule("Xor(And(x, y), And(Not(x), z)) => Xor(And(Xor(y, z), x), z)"),
    # Constants that meet.
    Rule("And(And(x, c1), c2) -> And(x, And(c1, c2))"),
    Rule("Or(Or(x, c1), c2) -> Or(x, Or(c1, c2))"),
    Rule("Xor(Xor(x, c1), c2) -> Xor(x, Xor(c1, c2))"),
    Rule("Xor(Not(x), c) -> Xor(x, Not(c))"),
    Rule("Not(Xor(x, c)) -> Xor(x, Not(c))"),
    Rule("Xor(Xor(x, c1), Xor(y, c2)) => Xor(Xor(x, y), Xor(c1, c2))"),
    Rule("Xor(Xor(Xor(x, c1), y), c2) => Xor(Xor(x, y), Xor(c1, c2))"),
    Rule("Or(Or(Or(x, c1), y), c2) => Or(Or(x, y), Or(c1, c2))"),
    # Bits that a mask or a shift throws away.
    Rule("And(Or(x, y), c) -> And(x, c) if ShareNoBits(y, c)"),
    Rule("And(Xor(x, y), c) -> And(x, c) if ShareNoBits(y, c)"),
    Rule("And(IAdd(x, y), c) -> And(x, c) if IsPowerOfTwo(IAdd(c, 1)) and ShareNoBits(y, c)"),
    Rule("ShiftRight(Or(x, y), c) -> ShiftRight(x, c) if ShareNoBits(y, ShiftLeft(-1, c))"),
    Rule("ShiftRight(And(x, c1), c2) -> ShiftRight(x, c2) if IEqual(ShiftRight(Not(c1), c2), 0)"),
    Rule("ShiftLeft(And(x, c1), c2) -> ShiftLeft(x, c2) if IEqual(ShiftLeft(Not(c1), c2), 0)"),
    # Shifts that meet.
    Rule("ShiftLeft(ShiftLeft(x, c1), c2) -> ShiftLeft(x, IAdd(c1, c2)) if ULess(IAdd(c1, c2), Width(x))"),
    Rule("ShiftRight(ShiftRight(x, c1), c2) -> ShiftRight(x, IAdd(c1, c2)) if ULess(IAdd(c1, c2), Width(x))"),
    Rule("ShiftRight(ShiftLeft(x, c), c) -> And(x, ShiftRight(-1, c))"),
    Rule("ShiftLeft(ShiftRight(x, c), c) -> And(x, ShiftLeft(-1, c))"),
    Rule("ShiftLeft(ShiftRightArithmetic(x, c), c) -> And(x, ShiftLeft(-1, c))"),
    Rule("IMul(ShiftRight(x, c1), c2) -> And(x, SNegate(c2)) if IEqual(c2, ShiftLeft(1, c1))"),
    Rule("ShiftRight(IMul(x, c2), c1) -> And(x, ShiftRight(-1, c1)) if IEqual(c2, ShiftLeft(1, c1))"),
    Rule("ShiftRightArithmetic(x, y) -> ShiftRight(x, y) if IsNonNegative(x)"),
    Rule("Or(ShiftLeft(x, z), ShiftLeft(y, z)) => ShiftLeft(Or(x, y), z)"),
    Rule("Xor(ShiftRight(x, z), ShiftRight(y, z)) => ShiftRight(Xor(x, y), z)"),
    # A value taken apart and put together again.
    Rule("IAdd(And(x, c1), And(x, c2)) -> And(x, Or(c1, c2)) if ShareNoBits(c1, c2)"),
    Rule("ISub(x, And(x, c)) -> And(x, Not(c))"),
    # Bit fields.
    Rule("And(ShiftRight(x, c1), c2) => BitFieldUExtract(x, c1, BitCount(c2)) if IsField(c2, c1)"),
    Rule("And(ShiftRightArithmetic(x, c1), c2) => BitFieldUExtract(x, c1, BitCount(c2)) if IsField(c2, c1)"),
    Rule(
        "Or(ShiftLeft(And(y, c1), c2), x) => BitFieldInsert(x, y, c2, BitCount(c1))"
        " if IsField(c1, c2) and ShareNoBits(x, ShiftLeft(c1, c2))"
    ),
    Rule("And(BitFieldUExtract(x, c1, c2), c3) -> BitFieldUExtract(x, c1, UMin(c2, BitCount(c3))) if IsField(c3, 0)"),
    Rule("ShiftLeft(BitFieldUExtract(x, c1, c2), c1) -> And(x, ShiftLeft(ISub(ShiftLeft(1, c2), 1), c1))"),
]
