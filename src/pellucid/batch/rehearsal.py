"""Tries the arguments of passes before a batch starts. A pass reads its argument only when it runs."""

from pellucid.errors import UnsupportedError
from pellucid.hosted import run_hosted
from pellucid.pipeline.plan import Plan

EMPTY_SHADER = """
         OpCapability Shader
         OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main "main"
         OpExecutionMode %main LocalSize 1 1 1
 %void = OpTypeVoid
 %type = OpTypeFunction %void
 %main = OpFunction %void None %type
%entry = OpLabel
         OpReturn
         OpFunctionEnd
"""


def rehearse(plan: Plan) -> None:
    """Raise the UsageError that would otherwise fail each module in turn."""
    # The arguments of a recipe are known to be right, and most batches should not pay for loading the assembler.
    steps = [step for step in plan.steps if step.argument and not step.level]
    if not steps:
        return
    from pellucid.spirv.assembler import assemble

    module = assemble(EMPTY_SHADER)
    for step in steps:
        trial = Plan()
        trial.steps = [step]
        trial.trusts_input = True
        try:
            run_hosted(module, trial, "")
        except UnsupportedError:
            continue  # The argument names something that only a real module has.
