#version 450
// RUN: --ssa-rewrite --simplify-instructions --eliminate-dead-code-aggressive
// EXECUTE
// Arithmetic on a repeated scalar is done once.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint i = gl_LocalInvocationIndex;
    float x = float(words[i] >> 24);
    // CHECK:      [[V:%\w+]] = OpExtInst %v4float {{%\w+}} UnpackUnorm4x8
    // CHECK-NEXT: [[ROOT:%\w+]] = OpExtInst %float {{%\w+}} InverseSqrt
    // CHECK-NEXT: OpVectorTimesScalar %v4float [[V]] [[ROOT]]
    float positive = x + 1.0;
    uint colour = packUnorm4x8(unpackUnorm4x8(words[i]) * inversesqrt(vec4(positive)));
    results[i] = colour;
}
