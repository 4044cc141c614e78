"""The friendly names that spirv-dis gives ids, such as %main, %gl_Position, %v4float and %int_n1."""

from __future__ import annotations

import re

from pellucid.hints import Final
from pellucid.spirv.text.decoder import Line
from pellucid.spirv.text.floats import FLOAT_FORMATS
from pellucid.spirv.text.literals import unquote

NOT_IN_A_NAME: Final = re.compile(rb"\W")
# A type's name holds that of its element, so without a limit deep nesting would make the text quadratic.
LONGEST_NAME: Final = 4096

# The fields are the instruction's operands.
TEMPLATES: Final = {
    "OpTypeVoid": "void",
    "OpTypeBool": "bool",
    "OpTypeVector": "v{1}{0}",
    "OpTypeMatrix": "mat{1}{0}",
    "OpTypeArray": "_arr_{0}_{1}",
    "OpTypeRuntimeArray": "_runtimearr_{0}",
    "OpTypeNodePayloadArrayAMDX": "_payloadarr_{0}",
    "OpTypePointer": "_ptr_{0}_{1}",
    "OpTypeUntypedPointerKHR": "_ptr_{0}",
    "OpTypePipe": "Pipe{0}",
    "OpTypeEvent": "Event",
    "OpTypeDeviceEvent": "DeviceEvent",
    "OpTypeReserveId": "ReserveId",
    "OpTypeQueue": "Queue",
    "OpTypePipeStorage": "PipeStorage",
    "OpTypeNamedBarrier": "NamedBarrier",
    "OpConstantTrue": "true",
    "OpConstantFalse": "false",
}
INTEGER_NAMES: Final = {"8": "char", "16": "short", "32": "int", "64": "long"}

GLSL_BUILT_INS: Final = {
    "BaseInstance", "ClipDistance", "CullDistance", "FragCoord", "FragDepth", "FrontFacing", "GlobalInvocationId",
    "HelperInvocation", "InstanceId", "InstanceIndex", "InvocationId", "Layer", "LocalInvocationId",
    "LocalInvocationIndex", "NumWorkgroups", "PatchVertices", "PointCoord", "PointSize", "Position", "PrimitiveId",
    "SampleId", "SampleMask", "SamplePosition", "TessCoord", "TessLevelInner", "TessLevelOuter", "VertexId",
    "VertexIndex", "ViewportIndex", "WorkgroupId", "WorkgroupSize",
}  # fmt: skip
KERNEL_BUILT_INS: Final = {
    "EnqueuedWorkgroupSize", "GlobalLinearId", "GlobalOffset", "GlobalSize", "NumEnqueuedSubgroups", "NumSubgroups",
    "SubgroupId", "SubgroupLocalInvocationId", "SubgroupMaxSize", "SubgroupSize", "WorkDim",
}  # fmt: skip
MASK_BUILT_INS: Final = {"SubgroupEqMask", "SubgroupGeMask", "SubgroupGtMask", "SubgroupLeMask", "SubgroupLtMask"}


class Names:
    """An id keeps the first name that is suggested for it. Until then it goes by its number."""

    def __init__(self) -> None:
        self.names: dict[int, str] = {}
        # Each name in use, with the first suffix to try for another id that wants it.
        self.next_suffixes: dict[str, int] = {}

    def of(self, number: int) -> str:
        return self.names.get(number) or str(number)

    def learn(self, line: Line) -> None:
        operands = line.operands
        if line.result:
            self.suggest(line.result, self.result_name(line))
        elif line.name == "OpName":
            self.suggest(int(operands[0]), unquote(str(operands[1])) or "_")
        elif line.name == "OpDecorate" and operands[1] == "BuiltIn":
            name = built_in_name(str(operands[2]))
            if name:
                self.suggest(int(operands[0]), name)

    def suggest(self, number: int, suggestion: str) -> None:
        if number in self.names:
            return
        base = NOT_IN_A_NAME.sub(b"_", suggestion.encode("utf-8", "surrogateescape")).decode()
        name = base = base if len(base) <= LONGEST_NAME else str(number)
        while name in self.next_suffixes:
            name = f"{base}_{self.next_suffixes[base]}"
            self.next_suffixes[base] += 1
        self.next_suffixes[name] = 0
        self.names[number] = name

    def result_name(self, line: Line) -> str:
        if not line.name.startswith(("OpType", "OpConstant")):
            return str(line.result)
        fields = [self.of(operand) if isinstance(operand, int) else operand for operand in line.operands]
        if line.name in TEMPLATES:
            return TEMPLATES[line.name].format(*fields)
        if line.name == "OpTypeInt":
            if fields[0] in INTEGER_NAMES:
                return ("u" if fields[1] == "0" else "") + INTEGER_NAMES[fields[0]]
            return ("u" if fields[1] == "0" else "i") + fields[0]
        if line.name == "OpTypeFloat":
            float_format = FLOAT_FORMATS.get((int(fields[0]), "".join(fields[1:])))
            return float_format.name if float_format else f"fp{fields[0]}"
        if line.name == "OpTypeStruct":
            return f"_struct_{line.result}"
        if line.name == "OpTypeOpaque":
            return f"Opaque_{unquote(fields[0])}"
        if line.name == "OpConstant":
            return f"{fields[0]}_{fields[1].replace('-', 'n')}"
        return str(line.result)


def built_in_name(built_in: str) -> str:
    if built_in in GLSL_BUILT_INS:
        return "gl_" + built_in.replace("Id", "ID").replace("Workgroup", "WorkGroup")
    if built_in in MASK_BUILT_INS:
        return built_in + "KHR"
    return built_in if built_in in KERNEL_BUILT_INS else ""
