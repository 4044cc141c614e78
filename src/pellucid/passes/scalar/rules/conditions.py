"""The questions that a rule may ask about the values it matched. The matcher and the prover both read them here."""

from __future__ import annotations

from pellucid.hints import Final

# Each stands for conditions in the notation of rules, on its arguments `a` and `b`.
DEFINITIONS: Final = {
    "IsPowerOfTwo": "IEqual(BitCount(a), 1)",
    "IsNonNegative": "SLessEqual(0, Highest(a))",
    "ShareNoBits": "IEqual(And(Bits(a), Bits(b)), 0)",
    "ProductFits": "ULessEqual(Highest(a), UDiv(-1, UMax(Highest(b), 1)))",
    # A mask of low bits, which stays inside the integer when it is shifted by `b`.
    "IsField": "IsScalar(a) and IEqual(And(a, IAdd(a, 1)), 0) and ULessEqual(b, ISub(Width(a), BitCount(a)))",
    "IsWider": "ULess(Width(b), Width(a))",
    "IsNoWider": "ULessEqual(Width(a), Width(b))",
    # The integer `a` is not negative, and a float like `b` holds it exactly.
    "FitsFloat": "IEqual(ShiftRight(Highest(a), UMin(Precision(b), ISub(Width(a), 1))), 0)",
    "IsFiniteAndNotZero": "FOrdLess(0.0, FAbs(a)) and FOrdLess(FAbs(a), infinity)",
    "IsFloatPowerOfTwo": "IsFiniteAndNotZero(a) and FOrdEqual(FAbs(a), PowerBelow(a))",
    # Multiplying by one and then the other is the same as multiplying by their product.
    "ScalesExactly": "IsFloatPowerOfTwo(a) and FOrdLessEqual(1.0, FAbs(a)) and FOrdLessEqual(1.0, FAbs(b))"
    " and IsFiniteAndNotZero(FMul(a, b))",
}

# Constants that describe a value.
MEASURES: Final = {
    "Bits": "The bits that may be set in any component",
    "Highest": "No component is above it, as an unsigned number",
    "Width": "The number of bits in a component",
    "Precision": "The number of significant bits in a float",
    "PowerBelow": "A float constant without its sign and its fraction",
}

# What an analysis knows for certain of every component.
FACTS: Final = {
    "IsScalar": "It is no vector",
    "HasClearSign": "It is +0, above it, or a NaN",
    "IsNeverNegativeZero": "It is not -0",
    "IsWhole": "Rounding does not change it",
    "IsDefinedWith": "The first value is no poison, unless the second is too",
}
