#version 450
// RUN: --ssa-rewrite --loop-fusion=40
// EXECUTE
// Three loops up to one variable bound become one, across the code between them.
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    for (uint i = 0u; i < lane; i++) results[8u + lane * 4u + i] = words[i];
    uint scale = sum | 1u;
    for (uint i = 0u; i < lane; i++) results[8u + lane * 4u + i] *= scale;
    for (uint i = 0u; i < lane; i++) sum ^= results[8u + lane * 4u + i];
    results[lane] = sum;
}

// CHECK: OpLoopMerge
// CHECK-NOT: OpLoopMerge
// CHECK: OpFunctionEnd
