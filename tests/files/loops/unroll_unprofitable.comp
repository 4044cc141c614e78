#version 450
// RUN: -O
// EXECUTE
// -O honours DontUnroll, and does not grow a loop for nothing.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    [[dont_unroll]] for (uint i = 0u; i < 2u; i++) sum += words[i];
    for (uint i = 0u; i < 16u; i++) sum = sum * 3u + words[i];
    results[lane] = sum;
}

// CHECK-COUNT-2: OpLoopMerge
// CHECK-NOT: OpLoopMerge
// CHECK: OpFunctionEnd
