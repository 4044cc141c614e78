"""A case is a program with the flags to optimize it by. A number stands for each."""

from dataclasses import dataclass
from random import Random

import pellucid
from generated.flow_text import generate_flow
from generated.glsl import generate_glsl
from generated.gpu import generate_gpu
from generated.gpu_values import SUBGROUP_SIZE
from pellucid.execute.inputs import Inputs
from pellucid.execute.intents import Intent, intent_of
from pellucid.pipeline.flags import parse_flags
from pellucid.pipeline.table import pass_groups
from pellucid.spirv import assembler
from support.debugify import debugify
from support.tools import assemble, compile_source, validate

LEVELS = ["-O", "-Os", "-Og"]
KINDS = ["glsl", "flow", "gpu"]
MOST_STEPS = 60_000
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
    uses_gpu: bool = False
    gets_debug_info: bool = False  # Whether synthetic lines and variables are added.

    @property
    def suffix(self) -> str:
        return ".comp" if "#version" in self.source else ".spvasm"

    def inputs(self) -> list[Inputs]:
        if not self.uses_gpu:
            return [Inputs(seed, step_limit=MOST_STEPS) for seed in (1, 2)]
        # These two seeds give the edge cases that fail a guard, and the small numbers that pass it.
        return [Inputs(seed, subgroup_size=SUBGROUP_SIZE, step_limit=MOST_STEPS) for seed in (2, 3)]

    def intent(self, module: bytes) -> Intent:
        return intent_of(parse_flags([flag for flag in self.flags if flag != AFRESH]), module)

    def compile(self) -> bytes:
        """A GPU program takes less time to judge than a process takes to start, so it is not validated here."""
        if self.uses_gpu:
            module = assembler.assemble(self.source)
            return debugify(module) if self.gets_debug_info else module
        if self.suffix == ".comp":
            module = compile_source(self.source, flags=["-gVS"], environment=self.environment)
        else:
            module = assemble(self.source, self.environment)
        validate(module, self.environment)
        return module

    def optimize(self, module: bytes, *more_flags: str) -> bytes:
        for flags in " ".join(self.flags).split(AFRESH):
            module = pellucid.optimize(module, ["--skip-validation", *more_flags, *flags.split()])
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


def make_case(number: int, level: str = "", kind: str = "") -> Case:
    random, kind = Random(number), kind or KINDS[number % len(KINDS)]
    is_unusual = random.random() < 0.2
    if kind == "gpu":
        source, environment = generate_gpu(random, random.randint(1, 3)), "vulkan1.2"
    elif kind == "flow":
        source, environment = generate_flow(random, random.randint(2, 12), is_unusual), "vulkan1.1"
    else:
        source = generate_glsl(random, random.randint(4, 24), is_unusual)
        environment = random.choice(["vulkan1.0", "vulkan1.2"])
    drawn = random.choice([*LEVELS, "-O", SHUFFLED, SHUFFLED, SHUFFLED])
    flags = shuffled_passes(random) if (level or drawn) == SHUFFLED else [level or drawn]
    if random.random() < 0.15:
        flags = [*shuffled_passes(random)[:6], AFRESH, *flags] if random.random() < 0.5 else ["-O", AFRESH, *flags]
    if kind != "gpu":
        return Case(source, environment, tuple(flags), not is_unusual)
    if "SpecId" in source and random.random() < 0.5:
        flags = ["--freeze-spec-const", "--fold-spec-const-op-composite", *flags]
    if random.random() < 0.1:
        flags += random.choice([["--loop-unswitch"], ["--code-sink"], ["--loop-fission=1", "--loop-fusion=50"]])
    return Case(source, environment, tuple(flags), False, uses_gpu=True, gets_debug_info=random.random() < 0.15)
