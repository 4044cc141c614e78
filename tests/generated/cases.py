"""A case is a program with the flags to optimize it by. A number stands for each."""

from dataclasses import dataclass
from random import Random

import pellucid
from generated.flow_text import generate_flow
from generated.glsl import generate_glsl
from pellucid.pipeline.table import pass_groups
from support.tools import assemble, compile_source, validate

LEVELS = ["-O", "-Os", "-Og"]
SHUFFLED = "shuffled"  # In place of a level: passes in a random order.
AFRESH = "then"  # Among flags: the module is written and read again, so the reader meets optimized debug info.
# The anchors belong to -Og, and stripping leaves no debugger to judge.
NOT_SHUFFLED = {"add-anchors", "settle-anchors", "strip-debug", "strip-nonsemantic", "explain-memory"}
ALSO_SHUFFLED = [
    "strength-reduction", "code-sink", "remove-dont-inline", "unify-const", "remove-duplicates", "canonicalize-ids",
    "fold-spec-const-op-composite", "trim-capabilities", "dead-members", "fix-storage-classes", "fix-call-arguments",
]  # fmt: skip
# Most passes have little to do until calls are inlined and variables are values.
OPENINGS = [
    [],
    [],
    ["promote"],
    ["inline-all"],
    ["inline-all", "variables-to-values"],
    ["inline", "variables-to-values", "simplify"],
]


@dataclass(frozen=True)
class Case:
    source: str
    environment: str
    flags: tuple[str, ...]
    # Drivers may treat infinities, NaN and the sign of zero as they like, and only compute shaders are dispatched.
    runs_on_driver: bool

    @property
    def suffix(self) -> str:
        return ".comp" if "#version" in self.source else ".spvasm"

    def compile(self) -> bytes:
        if self.suffix == ".comp":
            module = compile_source(self.source, flags=["-gVS"], environment=self.environment)
        else:
            module = assemble(self.source, self.environment)
        validate(module, self.environment)
        return module

    def optimize(self, module: bytes, *more_flags: str) -> bytes:
        for flags in " ".join(self.flags).split(AFRESH):
            module = pellucid.optimize(module, [*more_flags, *flags.split()])
        return module


def shuffled_passes(random: Random) -> list[str]:
    groups = pass_groups()
    steps = [
        f"{entry.name}={random.choice([2, 3, 4, 30])}" if entry.argument == "n" else entry.name
        for entry in groups["General passes"] + groups["Loop passes"] * 2
        if entry.name not in NOT_SHUFFLED
    ]
    chosen = random.choice(OPENINGS) + random.choices(steps + ALSO_SHUFFLED, k=random.randint(3, 16))
    return [f"--passes={name}" for name in chosen]


def make_case(number: int, level: str = "") -> Case:
    random = Random(number)
    is_unusual = random.random() < 0.2
    if number % 2:
        source, environment = generate_flow(random, random.randint(2, 12), is_unusual), "vulkan1.1"
    else:
        source = generate_glsl(random, random.randint(4, 24), is_unusual)
        environment = random.choice(["vulkan1.0", "vulkan1.2"])
    drawn = random.choice([*LEVELS, "-O", SHUFFLED, SHUFFLED, SHUFFLED])
    flags = shuffled_passes(random) if (level or drawn) == SHUFFLED else [level or drawn]
    if random.random() < 0.15:
        flags = [*shuffled_passes(random)[:6], AFRESH, *flags] if random.random() < 0.5 else ["-O", AFRESH, *flags]
    return Case(source, environment, tuple(flags), not is_unusual)
