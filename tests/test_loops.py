"""Trip counts and proofs of termination, against running the loop on 8-bit counters."""

import operator
import random
from collections.abc import Callable

from pellucid.analysis.loops import is_finite, loops_of, trip_count
from pellucid.binary.reader import read_module
from support.tools import assemble

COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "IEqual": operator.eq,
    "INotEqual": operator.ne,
    **{
        sign + name: compare
        for sign in "SU"
        for name, compare in [
            ("LessThan", operator.lt),
            ("LessThanEqual", operator.le),
            ("GreaterThan", operator.gt),
            ("GreaterThanEqual", operator.ge),
        ]
    },
}
EDGES = [0, 1, 2, 3, 4, 7, 64, 126, 127, 128, 129, 252, 253, 254, 255]
PRELUDE = """
    OpCapability Shader
    OpCapability Linkage
    OpCapability Int8
    OpMemoryModel Logical GLSL450
    %void = OpTypeVoid
    %bool = OpTypeBool
    %byte = OpTypeInt 8 0
    %signature = OpTypeFunction %void %byte
""" + "".join(f"%c{number} = OpConstant %byte {number}\n" for number in EDGES)


class Case:
    def __init__(self, generator: random.Random) -> None:
        self.start, self.step, self.bound = generator.choices(EDGES, k=3)
        self.comparison = generator.choice(list(COMPARISONS))
        self.tests_next, self.is_swapped, self.stays_if = generator.choices([False, True], k=3)

    def function(self, n: int, has_constant_bound: bool) -> str:
        sides = [f"%next{n}" if self.tests_next else f"%i{n}", f"%c{self.bound}" if has_constant_bound else f"%n{n}"]
        targets = [f"%head{n}", f"%end{n}"]
        return f"""
            %f{n} = OpFunction %void None %signature
            %n{n} = OpFunctionParameter %byte
            %entry{n} = OpLabel
            OpBranch %head{n}
            %head{n} = OpLabel
            %i{n} = OpPhi %byte %c{self.start} %entry{n} %next{n} %head{n}
            %next{n} = OpIAdd %byte %i{n} %c{self.step}
            %test{n} = Op{self.comparison} %bool {" ".join(reversed(sides) if self.is_swapped else sides)}
            OpLoopMerge %end{n} %head{n} None
            OpBranchConditional %test{n} {" ".join(targets if self.stays_if else reversed(targets))}
            %end{n} = OpLabel
            OpReturn
            OpFunctionEnd
        """

    def repeats(self, bound: int) -> int | None:
        flip = 128 if self.comparison.startswith("S") else 0
        for repeats in range(256):
            sides = [(self.start + self.step * (repeats + self.tests_next)) % 256 ^ flip, bound ^ flip]
            if COMPARISONS[self.comparison](*(reversed(sides) if self.is_swapped else sides)) != self.stays_if:
                return repeats
        return None


def analyzed(count: int, has_constant_bound: bool):
    generator = random.Random(1)
    cases = [Case(generator) for _ in range(count)]
    text = PRELUDE + "".join(case.function(n, has_constant_bound) for n, case in enumerate(cases))
    return zip(cases, [loops_of(function)[0] for function in read_module(assemble(text)).functions], strict=True)


def test_trip_counts_are_exact():
    for case, loop in analyzed(600, has_constant_bound=True):
        count = trip_count(loop, 256)
        assert (count and count.repeats) == case.repeats(case.bound), vars(case)
        assert is_finite(loop.header) == (count is not None), vars(case)


def test_a_loop_called_finite_ends_for_every_bound():
    finite = [case for case, loop in analyzed(300, has_constant_bound=False) if is_finite(loop.header)]
    assert len(finite) > 50
    for case in finite:
        assert all(case.repeats(bound) is not None for bound in EDGES), vars(case)
