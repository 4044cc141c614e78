"""Generates HLSL that moves buffers through locals, statics, structs, arrays, parameters and results.

Each program comes with a twin that holds the number of a buffer wherever it holds the buffer. The twin needs no
legalization to speak of, so it says what the program must compute.
"""

from random import Random

BUFFERS = ["first", "second", "third"]
TEMPLATE = """
[[vk::binding(0)]] RWByteAddressBuffer first;
[[vk::binding(1)]] RWByteAddressBuffer second;
[[vk::binding(2)]] RWByteAddressBuffer third;
{definitions}
struct Pair {{ HANDLE near; uint step; HANDLE far; }};
struct Nest {{ Pair pair; uint step; }};
static HANDLE kept;
static Pair shared_pair;
static uint lane, state;
HANDLE either(HANDLE a, HANDLE b) {{ if (state & 16) return a; return b; }}
Pair pair_of(HANDLE a, uint step) {{ if (step & 1) {{ Pair p = {{ a, step, kept }}; return p; }} return shared_pair; }}
void swap(inout HANDLE a, inout HANDLE b) {{ if (state & 32) return; HANDLE old = a; a = b; b = old; }}
[numthreads(4, 1, 1)]
void main(uint thread : SV_GroupIndex) {{
    lane = thread * 4;
    state = first.Load(64 + lane);
    kept = {third};
    HANDLE one = {first}, other = {second};
    Pair pair = {{ {second}, 3, {first} }};
    shared_pair = pair;
    Nest nest = {{ {{ {third}, 5, {second} }}, 7 }};
    Pair pairs[2] = {{ {{ {first}, 1, {second} }}, {{ {third}, 2, {first} }} }};
{body}
    second.Store(128 + lane, state);
}}
"""
WITH_BUFFERS = """
#define HANDLE RWByteAddressBuffer
uint exchange(HANDLE from, uint at, uint word) { uint old = from.Load(at); from.Store(at, word); return old; }
"""
WITH_NUMBERS = """
#define HANDLE uint
#define TRY(number, buffer) if (from == number) { old = buffer.Load(at); buffer.Store(at, word); }
uint exchange(uint from, uint at, uint word) { uint old = 0; TRY(0, first) TRY(1, second) TRY(2, third) return old; }
"""


class _Writer:
    def __init__(self, random: Random) -> None:
        self.random = random

    def bit(self) -> str:
        return self.random.choice(["0", "1", f"(state >> {self.random.randrange(20)} & 1)"])

    def pair(self) -> str:
        return self.random.choice(["pair", "shared_pair", "nest.pair", f"pairs[{self.bit()}]"])

    def place(self) -> str:
        return self.random.choice(["one", "other", "kept", f"{self.pair()}.near", f"{self.pair()}.far"])

    def handle(self) -> str:
        buffer = "{" + self.random.choice(BUFFERS) + "}"
        return self.random.choice([buffer, self.place(), self.place(), f"either({self.place()}, {buffer})"])

    def use(self) -> str:
        return f"state = state * 33 + exchange({self.handle()}, lane, state) + {self.pair()}.step;"

    def statement(self, depth: int) -> str:
        kind = self.random.randrange(9 if depth else 6)
        if kind < 6:
            return [
                self.use(),
                self.use(),
                f"{self.place()} = {self.handle()};",
                f"{self.pair()} = {self.pair()};",
                f"{self.pair()} = pair_of({self.handle()}, state >> 3);",
                "swap(one, other);",
            ][kind]
        first, second = self.block(depth - 1), self.block(depth - 1)
        if kind == 6:
            return f"if ({self.bit()}) {first} else {second}"
        if kind == 7:
            count = self.random.choice(["2", "(state & 3)"])
            return f"for (uint k{depth} = {count}; k{depth} > 0; k{depth}--) {first}"
        return f"switch (state >> 5 & 3) {{{{ case 0: {first} break; case 1: {second} break; }}}}"

    def block(self, depth: int, count: int = 2) -> str:
        return "{{\n" + "\n".join(self.statement(depth) for _ in range(count)) + "\n}}"


def generate_hlsl(random: Random) -> tuple[str, str]:
    """A program and its twin."""
    writer = _Writer(random)
    body = writer.block(2, random.randint(3, 6)) + writer.use()

    def spell(definitions: str, names: dict[str, object]) -> str:
        return TEMPLATE.format(definitions=definitions, body=body.format(**names), **names)

    numbers = {name: number for number, name in enumerate(BUFFERS)}
    return spell(WITH_BUFFERS, {name: name for name in BUFFERS}), spell(WITH_NUMBERS, numbers)
