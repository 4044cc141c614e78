#version 450
// RUN: --ssa-rewrite --loop-unroll
// A bound that is not constant, a count too large to copy and an unmarked loop all stay.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    [[unroll]] for (uint i = 0u; i < lane; i++) sum *= 3u;
    [[unroll]] for (uint i = 0u; i < 1000000u && sum > 9u; i++) sum /= 2u;
    for (uint i = 0u; i < 2u; i++) sum += words[i];
    results[lane] = sum;
}

// CHECK-COUNT-3: OpLoopMerge
// CHECK-NOT: OpLoopMerge
// CHECK: OpFunctionEnd
