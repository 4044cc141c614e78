"""Rules for chains of conversions. A conversion to the type that its operand has is left out."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.passes.scalar.rules.notation import Rule

CONVERSION_RULES: Final = [
    Rule("Bitcast(Bitcast(x)) -> Bitcast(x)"),
    # The first conversion loses nothing, or nothing that the second keeps.
    Rule("UConvert(UConvert(x)) -> UConvert(x) if IsWider(UConvert(x), x)"),
    Rule("SConvert(SConvert(x)) -> SConvert(x) if IsWider(SConvert(x), x)"),
    Rule("FConvert(FConvert(x)) -> FConvert(x) if IsWider(FConvert(x), x)"),
    Rule("UConvert(SConvert(x)) -> UConvert(x) if IsWider(SConvert(x), result) and IsNoWider(result, x)"),
    Rule("SConvert(UConvert(x)) -> SConvert(x) if IsWider(UConvert(x), result) and IsNoWider(result, x)"),
    Rule("UConvert(UConvert(x)) -> UConvert(x) if IsWider(UConvert(x), result) and IsNoWider(result, x)"),
    Rule("SConvert(SConvert(x)) -> SConvert(x) if IsWider(SConvert(x), result) and IsNoWider(result, x)"),
    Rule("ConvertUToF(UConvert(x)) -> ConvertUToF(x) if IsWider(UConvert(x), x)"),
    Rule("ConvertSToF(SConvert(x)) -> ConvertSToF(x) if IsWider(SConvert(x), x)"),
    # Through a float that holds the integer exactly.
    Rule("ConvertFToU(ConvertUToF(x)) -> x if FitsFloat(x, ConvertUToF(x))"),
    Rule("ConvertFToS(ConvertUToF(x)) -> x if FitsFloat(x, ConvertUToF(x))"),
    Rule("ConvertFToU(ConvertSToF(x)) -> x if FitsFloat(x, ConvertSToF(x))"),
    Rule("ConvertFToS(ConvertSToF(x)) -> x if FitsFloat(x, ConvertSToF(x))"),
    # A conversion to an integer rounds toward zero by itself.
    Rule("ConvertFToS(Trunc(x)) -> ConvertFToS(x)"),
    Rule("ConvertFToU(Trunc(x)) -> ConvertFToU(x)"),
    Rule("ConvertFToS(Floor(x)) -> ConvertFToS(x) if HasClearSign(x)"),
    Rule("ConvertFToU(Floor(x)) -> ConvertFToU(x) if HasClearSign(x)"),
]
