#version 450
// RUN: -O
// RUN(ALL): --ssa-rewrite --loop-invariant-code-motion
// EXECUTE
// -O leaves work in a branch that iterations may skip; the flag takes it out.
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    for (uint i = 0u; i < 40u; i++)
        if (words[i] < 0x20000000u) results[8u + lane * 40u + i] = lane ^ 77u;
    results[lane] = sum;
}

// CHECK: OpLoopMerge
// CHECK: OpBitwiseXor
// ALL: OpBitwiseXor
// ALL: OpLoopMerge
