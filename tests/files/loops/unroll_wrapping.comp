#version 450
// RUN: --ssa-rewrite --loop-unroll
// EXECUTE
// The counter steps over its bound and wraps around, so the loop repeats more than once.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    [[unroll]] for (uint i = 0xD0000000u; i < 0xF0000000u; i += 0x50000000u) sum = sum * 3u + i;
    results[lane] = sum;
}

// CHECK: OpLabel
// CHECK-NOT: OpLoopMerge
// CHECK: OpFunctionEnd
