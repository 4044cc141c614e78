"""What the flags of a run are meant to change. Such a flag is held to its promise, and all else to no change."""

from dataclasses import dataclass, field
from typing import Final

from pellucid.execute.constants import number_of, specialization_constants
from pellucid.execute.program import read_located
from pellucid.pipeline.passes import Step
from pellucid.pipeline.plan import Plan
from pellucid.pipeline.runner import run_plan
from pellucid.pipeline.table import pass_named
from pellucid.spirv.enums import Decoration
from pellucid.spirv.opcodes import Op

# These passes only write other numbers into decorations.
RELABELLING: Final = {
    "switch-descriptor-set": {Decoration.DESCRIPTOR_SET},
    "resolve-binding-conflicts": {Decoration.BINDING},
    "pack-struct": {Decoration.OFFSET, Decoration.ARRAY_STRIDE, Decoration.MATRIX_STRIDE},
}
_SPLITTING: Final = {
    "split-descriptors": (Op.TYPE_ARRAY, Op.TYPE_STRUCT),
    "split-descriptor-arrays": (Op.TYPE_ARRAY,),
    "split-descriptor-structs": (Op.TYPE_STRUCT,),
}
_SETTING_DEFAULTS: Final = "set-spec-const-default-value"
_FREEZING: Final = {"specialize", "freeze-spec-const"}


@dataclass(frozen=True)
class Intent:
    defaults: dict[int, float] = field(default_factory=dict)  # New ones, of specialization constants.
    frozen: frozenset[int] = frozenset()  # The constants that keep their default for good.
    splits: frozenset[int] = frozenset()  # The kinds of type whose descriptors get a binding each.
    reshapes_descriptors: bool = False
    changes_memory_model: bool = False
    places_interlocks: bool = False
    strips_prints: bool = False
    relaxes_precision: bool = False
    clamps_indices: bool = False
    removes_invalid_code: bool = False
    maximal_reconvergence: bool | None = None
    keeps_bindings: bool = False
    keeps_interface: bool = False
    # In a pipeline, the varyings on that side of a stage may move or go.
    links_inputs: bool = False
    links_outputs: bool = False


def intent_of(plan: Plan, original: bytes) -> Intent:
    arguments = {step.entry.name: step.argument for step in plan.steps}
    names = arguments.keys()
    defaults, frozen = _constants_after(plan, original)
    reconvergence = arguments.get("modify-maximal-reconvergence")
    return Intent(
        defaults,
        frozen,
        splits=frozenset(kind for name in names for kind in _SPLITTING.get(name, ())),
        reshapes_descriptors=not names.isdisjoint({*_SPLITTING, "split-samplers", "combine-samplers"}),
        changes_memory_model="upgrade-memory-model" in names,
        places_interlocks="place-interlocks" in names,
        strips_prints="strip-nonsemantic" in names,
        relaxes_precision="relax-float-ops" in names,
        clamps_indices="graphics-robust-access" in names,
        removes_invalid_code="replace-invalid-opcode" in names,
        maximal_reconvergence=None if reconvergence is None else reconvergence == "add",
        keeps_bindings=plan.options.preserves_bindings,
        keeps_interface=plan.options.preserves_interface and "unused-interface-variables" not in names,
    )


def _constants_after(plan: Plan, original: bytes) -> tuple[dict[int, float], frozenset[int]]:
    """The values are read by the optimizer's own parser, from runs that do nothing else."""
    steps = [step for step in plan.steps if step.entry.name in (_SETTING_DEFAULTS, *_FREEZING)]
    setter = pass_named(_SETTING_DEFAULTS) if steps else None
    if setter is None:
        return {}, frozenset()
    alone = Plan()
    alone.steps = steps
    left = specialization_constants(read_located(run_plan(original, alone).module)[0])
    last = next((index for index, step in enumerate(steps) if step.entry.name == "freeze-spec-const"), len(steps))
    alone.steps = [Step(setter, step.argument) for step in steps[:last]]
    constants = specialization_constants(read_located(run_plan(original, alone).module)[0])
    defaults = {key: number_of(each.number, each.type) for key, each in constants.items()}
    return defaults, frozenset(constants.keys() - left.keys())
