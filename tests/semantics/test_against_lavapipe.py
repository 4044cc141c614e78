"""Evaluation gives what a real driver gives, on edge values, wherever it claims to be certain."""

import math
import random

import pytest

from pellucid.ir.module import Module
from pellucid.ir.nodes import Type
from pellucid.semantics.evaluation import evaluate
from pellucid.semantics.floats import bits_to_float, float_to_bits
from pellucid.semantics.values import Value
from pellucid.spirv.opcodes import Glsl, Op
from support.edge_values import float_edges, integer_edges
from support.lavapipe import INPUT, OUTPUT, run_compute
from support.tools import assemble, validate

SAMPLES = 256
SLOTS = 16  # Each value takes this many 64-bit slots of a buffer, one for each scalar.

# Names, then the result type and the operand types. I stands for each integer width, and F for each float width.
EXACT = {
    "OpIAdd OpISub OpIMul OpUDiv OpSDiv OpUMod OpSRem OpSMod OpBitwiseAnd OpBitwiseOr OpBitwiseXor": "I I I",
    "OpShiftLeftLogical OpShiftRightLogical OpShiftRightArithmetic UMin UMax SMin SMax": "I I I",
    "OpSNegate OpNot SAbs SSign": "I I",
    "UClamp SClamp": "I I I I",
    "OpIEqual OpINotEqual OpULessThan OpSLessThan OpUGreaterThan OpSGreaterThan": "bool I I",
    "OpULessThanEqual OpSLessThanEqual OpUGreaterThanEqual OpSGreaterThanEqual": "bool I I",
    "OpBitReverse OpBitCount FindILsb FindSMsb FindUMsb": "u32 u32",
    "OpBitFieldUExtract OpBitFieldSExtract": "u32 u32 u32 u32",
    "OpBitFieldInsert": "u32 u32 u32 u32 u32",
    "OpIAddCarry OpISubBorrow OpUMulExtended OpSMulExtended": "u32+u32 u32 u32",
    "OpUDot OpSDot OpSUDot": "u32 u8x4 u8x4",
    "OpUDotAccSat OpSDotAccSat OpSUDotAccSat": "u32 u16x2 u16x2 u32",
    "OpUConvert OpSConvert": "u64 u8",
    "OpSConvert OpUConvert": "u16 u32",
    "OpConvertFToU OpConvertFToS": "I f32",
    "OpConvertUToF OpConvertSToF": "f32 I",
    "OpFConvert": "F f32",
    "OpQuantizeToF16": "f32 f32",
    "OpBitcast": "u16x4 u32x2",
    "OpFAdd OpFSub OpFMul OpFDiv FMin FMax NMin NMax Step": "F F F",
    "OpFNegate FAbs FSign Floor Ceil Trunc Round RoundEven Fract Sqrt": "F F",
    "FClamp NClamp": "F F F F",
    "OpIsNan OpIsInf": "bool F",
    "OpFOrdEqual OpFOrdNotEqual OpFOrdLessThan OpFOrdGreaterThan": "bool F F",
    "OpFOrdLessThanEqual OpFOrdGreaterThanEqual": "bool F F",
    "OpFUnordEqual OpFUnordNotEqual OpFUnordLessThan OpFUnordGreaterThan": "bool F F",
    "OpFUnordLessThanEqual OpFUnordGreaterThanEqual": "bool F F",
    "Ldexp": "f32 f32 u32",
    "ModfStruct": "f32+f32 f32",
    "FrexpStruct": "f32+u32 f32",
    "PackSnorm4x8 PackUnorm4x8": "u32 f32x4",
    "PackSnorm2x16 PackUnorm2x16 PackHalf2x16": "u32 f32x2",
    "UnpackHalf2x16": "f32x2 u32",
    "PackDouble2x32": "f64 u32x2",
    "UnpackDouble2x32": "u32x2 f64",
    "OpVectorTimesScalar": "f32x3 f32x3 f32",
    "OpTranspose": "f32x2x3 f32x3x2",
    "OpVectorExtractDynamic": "u32 u32x4 u32",
    "OpVectorInsertDynamic": "u32x4 u32x4 u32 u32",
}
# Drivers approximate these, so they get moderate values and a tolerance.
APPROXIMATE = {
    "Radians Degrees Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh": "f32 f32",
    "Exp Log Exp2 Log2 InverseSqrt": "f32 f32",
    "Atan2 Pow OpFMod OpFRem": "f32 f32 f32",
    "FMix SmoothStep Fma": "f32 f32 f32 f32",
    "UnpackSnorm4x8 UnpackUnorm4x8": "f32x4 u32",
    "UnpackSnorm2x16 UnpackUnorm2x16": "f32x2 u32",
    "Length": "f32 f32x3",
    "OpDot Distance": "f32 f32x3 f32x3",
    "Normalize": "f32x3 f32x3",
    "Cross Reflect": "f32x3 f32x3 f32x3",
    "FaceForward": "f32x3 f32x3 f32x3 f32x3",
    "Refract": "f32x3 f32x3 f32x3 f32",
    "OpMatrixTimesScalar": "f32x3x2 f32x3x2 f32",
    "OpMatrixTimesVector": "f32x3 f32x3x2 f32x2",
    "OpVectorTimesMatrix": "f32x2 f32x3 f32x3x2",
    "OpMatrixTimesMatrix": "f32x3x4 f32x3x2 f32x2x4",
    "OpOuterProduct": "f32x3x2 f32x3 f32x2",
    "Determinant": "f32 f32x4x4",
    "MatrixInverse": "f32x3x3 f32x3x3",
}
OPCODES = {
    prefix + name.replace("_", "").lower(): opcode
    for prefix, names in (("op", Op), ("", Glsl))
    for name in dir(names)
    if name.isupper() and (opcode := getattr(names, name))
}


def cases(table: dict[str, str], is_exact: bool) -> list[tuple[str, str, bool]]:
    found = []
    for names, signature in table.items():
        variants = [signature]
        if "I" in signature:
            variants = [signature.replace("I", f"u{width}") for width in (8, 16, 32, 64)]
        elif "F" in signature:
            variants = [signature.replace("F", f"f{width}") for width in (16, 32, 64)]
        found += [(name, variant, is_exact) for name in names.split() for variant in variants]
    return [case for case in found if case[:2] != ("OpFConvert", "f32 f32")]


class Shader:
    """Applies one instruction to the values in the input buffer. Each invocation takes one sample."""

    def __init__(self) -> None:
        self.module = Module()
        self.names: dict[Type, str] = {}
        self.declarations: list[str] = []
        self.code: list[str] = []

    def type(self, text: str) -> Type:
        module = self.module
        known = [declared for declared, name in self.names.items() if name == f"%{text.replace('+', '_')}"]
        if known:
            return known[0]
        if "+" in text:
            members = [self.type(part) for part in text.split("+")]
            made = module.new_type(Op.TYPE_STRUCT, list(members))
            declaration = "Struct " + " ".join(self.names[member] for member in members)
        elif "x" in text:
            element, count = self.type(text[:-2]), int(text[-1])
            made = module.get_type(
                Op.TYPE_MATRIX if element.is_vector else Op.TYPE_VECTOR, [element, module.literal(count)]
            )
            declaration = f"{'Matrix' if element.is_vector else 'Vector'} {self.names[element]} {count}"
        elif text == "bool":
            made, declaration = module.bool_type(), "Bool"
        elif text[0] == "u":
            made, declaration = module.integer_type(int(text[1:]), False), f"Int {text[1:]} 0"
        else:
            made, declaration = module.float_type(int(text[1:])), f"Float {text[1:]}"
        self.names[made] = f"%{text.replace('+', '_')}"
        self.declarations.append(f"{self.names[made]} = OpType{declaration}")
        return made

    def emit(self, text: str) -> str:
        self.code.append(f"%v{len(self.code)} = {text}")
        return f"%v{len(self.code) - 1}"

    def pointer(self, buffer: str, slot: int) -> str:
        self.declarations.append(f"%slot{len(self.code)} = OpConstant %u32 {slot}")
        index = self.emit(f"OpIAdd %u32 %base %slot{len(self.code)}")
        return self.emit(f"OpAccessChain %slot_pointer {buffer} %zero {index}")

    def load(self, value_type: Type, slots: list[int]) -> str:
        if not value_type.is_scalar:
            members = [self.load(value_type.element, slots) for _ in range(value_type.count)]
            return self.emit(f"OpCompositeConstruct {self.names[value_type]} {' '.join(members)}")
        value = self.emit(f"OpLoad %u64 {self.pointer('%input', slots.pop(0))}")
        if value_type.width < 64:
            value = self.emit(f"OpUConvert {self.names[self.type(f'u{value_type.width}')]} {value}")
        return self.emit(f"OpBitcast {self.names[value_type]} {value}") if value_type.is_float else value

    def store(self, value_type: Type, value: str, slots: list[int]) -> None:
        if not value_type.is_scalar:
            for index in range(value_type.count):
                member = value_type.member(index)
                self.store(member, self.emit(f"OpCompositeExtract {self.names[member]} {value} {index}"), slots)
            return
        if value_type.is_bool:
            value = self.emit(f"OpSelect %u32 {value} %one %zero")
        elif value_type.is_float:
            value = self.emit(f"OpBitcast {self.names[self.type(f'u{value_type.width}')]} {value}")
        if value_type.width < 64:
            value = self.emit(f"OpUConvert %u64 {value}")
        self.code.append(f"OpStore {self.pointer('%output', slots.pop(0))} {value}")

    def assemble(self, name: str, result: Type, operands: list[Type]) -> bytes:
        for needed in ("u32x3", "u64"):
            self.type(needed)
        slots = list(range(2 * SLOTS))
        arguments = " ".join([self.load(operand, slots) for operand in operands])
        head = (
            f"{name} {self.names[result]}" if name.startswith("Op") else f"OpExtInst {self.names[result]} %glsl {name}"
        )
        self.store(result, self.emit(f"{head} {arguments}"), list(range(SLOTS)))
        capabilities = "Shader Int8 Int16 Int64 Float16 Float64 DotProduct DotProductInputAll SignedZeroInfNanPreserve"
        lines = [f"OpCapability {capability}" for capability in [*capabilities.split(), "DotProductInput4x8Bit"]]
        lines += [HEADER, *self.declarations, START, *self.code, "OpReturn", "OpFunctionEnd"]
        return assemble("\n".join(lines))


HEADER = """
OpExtension "SPV_KHR_integer_dot_product"
OpExtension "SPV_KHR_float_controls"
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %id
OpExecutionMode %main LocalSize 1 1 1
OpExecutionMode %main SignedZeroInfNanPreserve 16
OpExecutionMode %main SignedZeroInfNanPreserve 32
OpExecutionMode %main SignedZeroInfNanPreserve 64
OpDecorate %id BuiltIn GlobalInvocationId
OpDecorate %slots ArrayStride 8
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %input DescriptorSet 0
OpDecorate %input Binding 0
OpDecorate %output DescriptorSet 0
OpDecorate %output Binding 1
"""
START = f"""
%void = OpTypeVoid
%signature = OpTypeFunction %void
%zero = OpConstant %u32 0
%one = OpConstant %u32 1
%stride = OpConstant %u32 {2 * SLOTS}
%slots = OpTypeRuntimeArray %u64
%block = OpTypeStruct %slots
%block_pointer = OpTypePointer StorageBuffer %block
%slot_pointer = OpTypePointer StorageBuffer %u64
%id_pointer = OpTypePointer Input %u32x3
%id = OpVariable %id_pointer Input
%input = OpVariable %block_pointer StorageBuffer
%output = OpVariable %block_pointer StorageBuffer
%main = OpFunction %void None %signature
%entry = OpLabel
%ids = OpLoad %u32x3 %id
%sample = OpCompositeExtract %u32 %ids 0
%base = OpIMul %u32 %sample %stride
"""


def draw(generator: random.Random, value_type: Type, is_exact: bool) -> Value:
    if not value_type.is_scalar:
        return [draw(generator, value_type.element, is_exact) for _ in range(value_type.count)]
    if value_type.is_integer:
        return generator.choice(integer_edges(value_type.width))
    if is_exact:
        return generator.choice(float_edges(value_type.width))
    return float_to_bits(generator.uniform(-3, 3), value_type.width)


def flatten(value: Value) -> list[int]:
    return [value] if isinstance(value, int) else [scalar for member in value for scalar in flatten(member)]


@pytest.mark.parametrize(("name", "signature", "is_exact"), cases(EXACT, True) + cases(APPROXIMATE, False))
def test_lavapipe_agrees(name: str, signature: str, is_exact: bool) -> None:
    shader = Shader()
    result_type, *operand_types = map(shader.type, signature.split())
    binary = shader.assemble(name, result_type, operand_types)
    validate(binary)
    generator = random.Random(name)
    samples = [[draw(generator, operand, is_exact) for operand in operand_types] for _ in range(SAMPLES)]
    expected = [evaluate(OPCODES[name.lower()], result_type, operand_types, sample) for sample in samples]
    # The driver never sees a sample with an undefined result: a division may trap.
    certain = [(sample, flatten(value)) for sample, value in zip(samples, expected) if value is not None]
    assert len(certain) > 10
    slots = [slot for sample, _ in certain for slot in (flatten(sample) + [0] * 2 * SLOTS)[: 2 * SLOTS]]
    words = [word for slot in slots for word in (slot & 0xFFFFFFFF, slot >> 32)]
    output = run_compute(binary, buffers={INPUT: words, OUTPUT: [0] * len(words)}, groups=(len(certain), 1, 1)).output
    for index, (sample, scalars) in enumerate(certain):
        start = index * 4 * SLOTS
        actual = [output[start + 2 * slot] | output[start + 2 * slot + 1] << 32 for slot in range(len(scalars))]
        for ours, theirs in zip(scalars, actual):
            numbers = () if is_exact else (bits_to_float(ours, 32), bits_to_float(theirs, 32))
            agree = ours == theirs if is_exact else math.isclose(*numbers, rel_tol=1e-3, abs_tol=1e-3)
            assert agree, f"{[hex(bits) for bits in flatten(sample)]} gave {ours:#x}, and {theirs:#x} on lavapipe"
