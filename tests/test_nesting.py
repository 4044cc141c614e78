"""Passes that nest code more deeply stay within SPIR-V's limit."""

import pellucid
from pellucid.analysis.flow import nesting_depth
from pellucid.binary.reader import read_module
from pellucid.spirv.limits import DEEPEST_CONSTRUCT
from support.tools import assemble

PRELUDE = """
    OpCapability Shader
    OpCapability Linkage
    OpMemoryModel Logical GLSL450
    %void = OpTypeVoid
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
    %pointer = OpTypePointer Private %uint
    %word = OpVariable %pointer Private
    %signature = OpTypeFunction %void %bool
    %function = OpFunction %void None %signature
    %leaves = OpFunctionParameter %bool
    %entry = OpLabel
"""


def test_breaks_of_nested_one_trip_switches_do_not_add_up_past_the_limit():
    wrappers, breaks = 18, 60
    lines = [PRELUDE]
    for level in range(wrappers):
        lines.append(f"OpSelectionMerge %end{level} None OpSwitch %zero %body{level} %body{level} = OpLabel")
        for rest in [f"%rest{level}_{number}" for number in range(breaks)]:
            lines.append(f"OpSelectionMerge {rest} None OpBranchConditional %leaves %end{level} {rest}")
            lines.append(f"{rest} = OpLabel OpStore %word %zero")
    for level in reversed(range(wrappers)):
        lines.append(f"OpBranch %end{level} %end{level} = OpLabel OpStore %word %zero")
    module = assemble("\n".join([*lines, "OpReturn OpFunctionEnd"]))
    output = pellucid.optimize(module, ["--passes=simplify-flow"])
    assert breaks < nesting_depth(read_module(output).functions[0]) <= DEEPEST_CONSTRUCT
