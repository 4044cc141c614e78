#version 450
// RUN: --ssa-rewrite --simplify-instructions --eliminate-dead-code-aggressive
// EXECUTE
// Unsigned division and remainder become a shift and a mask.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint i = gl_LocalInvocationIndex;
    // CHECK: OpShiftRightLogical %uint {{%\w+}} %uint_3
    results[i] = words[i] / 8u;
    // CHECK: OpBitwiseAnd %uint {{%\w+}} %uint_15
    results[i + 64u] = words[i] % 16u;
    // A shift would round a negative number the other way.
    // CHECK: OpSDiv
    results[i + 128u] = uint(int(words[i]) / 4);
}
