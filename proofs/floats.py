"""What the float operators of the rules mean: in IEEE 754, in a coarser form of it, and on real numbers."""

import z3

SORTS = {16: z3.Float16(), 32: z3.Float32(), 64: z3.Float64()}
NEAREST = z3.RNE()


class NoTheoryError(Exception):
    """The solver has no way to say what an operator computes."""


class Floats:
    """Every operation correctly rounded to nearest, with denormals, infinities and signed zeros."""

    def variable(self, name, width):
        return z3.FP(name, SORTS[width])

    def number(self, value, width):
        return z3.FPVal(value, SORTS[width])

    def like(self, value, a):
        return z3.FPVal(value, a.sort())

    def add(self, a, b):
        return z3.fpAdd(NEAREST, a, b)

    def multiply(self, a, b):
        return z3.fpMul(NEAREST, a, b)

    def divide(self, a, b):
        return z3.fpDiv(NEAREST, a, b)

    def root(self, a):
        return z3.fpSqrt(NEAREST, a)

    def fuse(self, a, b, c):
        return z3.fpFMA(NEAREST, a, b, c)

    def whole(self, mode, a):
        return z3.fpRoundToIntegral(mode, a)

    def size(self, a):
        return z3.fpAbs(a)

    def equal(self, a, b):
        return z3.fpEQ(a, b)

    def is_nan(self, a):
        return z3.fpIsNaN(a)

    def unknown(self, name, *operands):
        """Some function of these operands. What holds for any function holds for the real one."""
        sort = operands[0].sort()
        return z3.Function(f"{name} {sort}", *[sort] * (len(operands) + 1))(*operands)

    def dot(self, these, those):
        return self.add(self.multiply(these[0], those[0]), self.multiply(these[1], those[1]))

    def apply(self, name, *operands):
        a, b, c = (*operands, None, None)[:3]
        if name in ("Length", "Distance", "Dot"):
            gap = [self.add(one, -other) for one, other in zip(a, b)] if name == "Distance" else a
            return self.dot(a, b) if name == "Dot" else self.root(self.dot(gap, gap))
        zero, one = self.like(0.0, a), self.like(1.0, a)
        unordered = None if b is None else z3.Or(self.is_nan(a), self.is_nan(b))
        meanings = {
            "FAdd": lambda: self.add(a, b),
            "FSub": lambda: self.add(a, -b),
            "FMul": lambda: self.multiply(a, b),
            "VectorTimesScalar": lambda: self.multiply(a, b),
            "FDiv": lambda: self.divide(a, b),
            "FNegate": lambda: -a,
            "FAbs": lambda: self.size(a),
            "FMin": lambda: z3.If(b < a, b, a),
            "FMax": lambda: z3.If(a < b, b, a),
            "FClamp": lambda: self.apply("FMin", self.apply("FMax", a, b), c),
            "FMix": lambda: self.add(self.multiply(a, self.add(one, -c)), self.multiply(b, c)),
            "Fma": lambda: self.fuse(a, b, c),
            "Step": lambda: z3.If(b < a, zero, one),
            "Floor": lambda: self.whole(z3.RTN(), a),
            "Ceil": lambda: self.whole(z3.RTP(), a),
            "Trunc": lambda: self.whole(z3.RTZ(), a),
            "Fract": lambda: self.add(a, -self.whole(z3.RTN(), a)),
            "Sqrt": lambda: self.root(a),
            "InverseSqrt": lambda: self.divide(one, self.root(a)),
            "Cos": lambda: self.unknown("even", self.size(a)),
            "FOrdEqual": lambda: self.equal(a, b),
            "FUnordEqual": lambda: z3.Or(unordered, self.equal(a, b)),
            "FOrdNotEqual": lambda: z3.Or(a < b, b < a),
            "FUnordNotEqual": lambda: z3.Not(self.equal(a, b)),
            "FOrdLess": lambda: a < b,
            "FUnordLess": lambda: z3.Or(unordered, a < b),
            "FOrdLessEqual": lambda: a <= b,
            "FUnordLessEqual": lambda: z3.Or(unordered, a <= b),
        }
        if name not in meanings:
            raise NoTheoryError(name)
        return meanings[name]()

    def makes_poison(self, name, *operands):
        """Vulkan lets these ignore NaNs, and GLSL.std.450 leaves the rest undefined."""
        found = [self.is_nan(operand) for operand in operands] if name in ("FMin", "FMax", "FClamp", "Step") else []
        if name == "FClamp":
            found.append(operands[1] > operands[2])
        if name in ("Sqrt", "InverseSqrt"):
            found.append(operands[0] < self.like(0.0, operands[0]))
        return found


class CoarseFloats(Floats):
    """Knows how each operation treats signs, NaNs and its identity, and no more. That is enough for most rules.

    Its unknown functions could be the exact ones, so what it proves holds for those.
    """

    def add(self, a, b):
        is_first = z3.fpAbs(b) <= z3.fpAbs(a)
        large, small = z3.If(is_first, a, b), z3.If(is_first, b, a)
        is_negative = z3.fpIsNegative(large)
        size = z3.fpAbs(self.unknown("sum", z3.fpAbs(large), z3.If(is_negative, -small, small)))
        cancelled = z3.If(z3.fpIsInf(a), z3.fpNaN(a.sort()), self.like(0.0, a))
        total = z3.If(a == -b, cancelled, z3.If(z3.fpIsZero(small), large, z3.If(is_negative, -size, size)))
        return z3.If(z3.Or(self.is_nan(a), self.is_nan(b)), z3.fpNaN(a.sort()), total)

    def fuse(self, a, b, c):
        one = self.like(1.0, a)
        return z3.If(b == one, self.add(a, c), z3.If(a == one, self.add(b, c), self.unknown("fused", a, b, c)))

    def _signed(self, size, a, b):
        return z3.If(z3.fpIsNegative(a) == z3.fpIsNegative(b), z3.fpAbs(size), -z3.fpAbs(size))

    def multiply(self, a, b):
        one, other = z3.fpAbs(a), z3.fpAbs(b)
        size = z3.If(one <= other, self.unknown("product", one, other), self.unknown("product", other, one))
        size = z3.If(one == self.like(1.0, a), other, z3.If(other == self.like(1.0, a), one, size))
        return z3.If(z3.Or(self.is_nan(a), self.is_nan(b)), z3.fpNaN(a.sort()), self._signed(size, a, b))

    def divide(self, a, b):
        size = z3.If(z3.fpAbs(b) == self.like(1.0, a), a, self.unknown("quotient", z3.fpAbs(a), z3.fpAbs(b)))
        return z3.If(z3.Or(self.is_nan(a), self.is_nan(b)), z3.fpNaN(a.sort()), self._signed(size, a, b))

    def root(self, a):
        return self.unknown("root", a)


class Reals(Floats):
    """For the freedoms that let a device rearrange an expression as if nothing were rounded."""

    def __init__(self):
        self.axioms = []

    def variable(self, name, width):
        return z3.Real(name)

    def number(self, value, width):
        return z3.FreshReal("infinity") if value == float("inf") else z3.RealVal(value)

    def like(self, value, a):
        return z3.RealVal(value)

    def add(self, a, b):
        return a + b

    def multiply(self, a, b):
        return a * b

    def divide(self, a, b):
        return a / b

    def root(self, a):
        root = z3.Real(f"root of {a}")
        self.axioms.append(z3.Implies(a >= 0, z3.And(root >= 0, root * root == a)))
        return root

    def fuse(self, a, b, c):
        return a * b + c

    def size(self, a):
        return z3.If(a < 0, -a, a)

    def equal(self, a, b):
        return a == b

    def is_nan(self, a):
        return z3.BoolVal(False)

    def makes_poison(self, name, *operands):
        divisors = operands[1:] if name == "FDiv" else operands if name == "InverseSqrt" else []
        return super().makes_poison(name, *operands) + [divisor == 0 for divisor in divisors]
