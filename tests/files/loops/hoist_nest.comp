#version 450
// RUN: --ssa-rewrite --loop-invariant-code-motion
// EXECUTE
// Each instruction leaves as many loops as it can.
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    for (uint i = 0u; i < 3u; i++)
        for (uint j = 0u; j < 3u; j++) sum = sum * 3u + (lane << 2) + (i ^ 5u) + j;
    results[lane] = sum;
}

// CHECK: OpShiftLeftLogical
// CHECK: OpLoopMerge
// CHECK: OpBitwiseXor
// CHECK: OpLoopMerge
