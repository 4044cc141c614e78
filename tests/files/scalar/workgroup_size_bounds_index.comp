#version 450
// RUN: --ssa-rewrite --simplify-instructions --eliminate-dead-code-aggressive
// EXECUTE
// The index is below the size of the workgroup, so the mask does nothing.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint i = gl_LocalInvocationIndex;
    // CHECK:      [[I:%\w+]] = OpLoad %uint %gl_LocalInvocationIndex
    // CHECK-NEXT: OpAccessChain {{.*}} [[I]]
    results[i & 63u] = 7u;
}
