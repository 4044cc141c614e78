"""What the integer and Boolean operators of the rules mean, after the SPIR-V specification."""

import operator

import z3


def bit_count(a):
    return z3.Sum([z3.ZeroExt(a.size() - 1, z3.Extract(bit, bit, a)) for bit in range(a.size())])


def lowest_bit(a):
    found = z3.BitVecVal(-1, a.size())
    for bit in reversed(range(a.size())):
        found = z3.If(z3.Extract(bit, bit, a) == 1, bit, found)
    return found


def low_bits(count):
    return (z3.BitVecVal(1, count.size()) << count) - 1


def lesser(less):
    return lambda a, b: z3.If(less(b, a), b, a)


def greater(less):
    return lambda a, b: z3.If(less(a, b), b, a)


VALUES = {
    "IAdd": operator.add,
    "ISub": operator.sub,
    "IMul": operator.mul,
    "SNegate": operator.neg,
    "UDiv": z3.UDiv,
    "UMod": z3.URem,
    "SDiv": operator.truediv,
    "SRem": z3.SRem,
    "SMod": operator.mod,
    "SAbs": lambda a: z3.If(a < 0, -a, a),
    "UMin": lesser(z3.ULT),
    "UMax": greater(z3.ULT),
    "SMin": lesser(operator.lt),
    "SMax": greater(operator.lt),
    "UClamp": lambda a, low, high: lesser(z3.ULT)(greater(z3.ULT)(a, low), high),
    "SClamp": lambda a, low, high: lesser(operator.lt)(greater(operator.lt)(a, low), high),
    "And": operator.and_,
    "Or": operator.or_,
    "Xor": operator.xor,
    "Not": operator.invert,
    "BitCount": bit_count,
    "FindILsb": lowest_bit,
    "BitReverse": lambda a: z3.Concat([z3.Extract(bit, bit, a) for bit in range(a.size())]),
    "ShiftLeft": operator.lshift,
    "ShiftRight": z3.LShR,
    "ShiftRightArithmetic": operator.rshift,
    "BitFieldUExtract": lambda a, offset, count: z3.LShR(a, offset) & low_bits(count),
    "BitFieldInsert": lambda a, b, offset, count: a & ~(low_bits(count) << offset) | (b & low_bits(count)) << offset,
    "IEqual": operator.eq,
    "INotEqual": operator.ne,
    "ULess": z3.ULT,
    "ULessEqual": z3.ULE,
    "SLess": operator.lt,
    "SLessEqual": operator.le,
    "LogicalAnd": z3.And,
    "LogicalOr": z3.Or,
    "LogicalNot": z3.Not,
    "LogicalEqual": operator.eq,
    "LogicalNotEqual": operator.ne,
}


def _too_far(a, amount):
    return z3.UGE(amount, a.size())


def _field_sticks_out(*operands):
    offset, count = operands[-2:]
    return z3.Or(z3.UGT(offset, offset.size()), z3.UGT(count, offset.size() - offset))


def _signed_division_fails(a, b):
    return z3.Or(b == 0, z3.And(b == -1, a == 1 << a.size() - 1))


MAKES_POISON = {
    "ShiftLeft": _too_far,
    "ShiftRight": _too_far,
    "ShiftRightArithmetic": _too_far,
    "BitFieldUExtract": _field_sticks_out,
    "BitFieldInsert": _field_sticks_out,
    "UClamp": lambda a, low, high: z3.UGT(low, high),
    "SClamp": lambda a, low, high: low > high,
}
IS_UNDEFINED = {
    "UDiv": lambda a, b: b == 0,
    "UMod": lambda a, b: b == 0,
    "SDiv": _signed_division_fails,
    "SRem": _signed_division_fails,
    "SMod": _signed_division_fails,
}


def resized(a, width, extend):
    return z3.Extract(width - 1, 0, a) if width <= a.size() else extend(width - a.size(), a)
