#version 450
// RUN: --ssa-rewrite --loop-unroll
// EXECUTE
// The counter bounds a loop whose test goes on to look at data.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    [[unroll]] for (uint i = 0u; i < 3u && (words[lane + i] & 3u) != 0u; i++) sum = sum * 3u + i;
    results[lane] = sum;
}

// CHECK-COUNT-3: OpIMul
// CHECK-NOT: OpIMul
// CHECK: OpFunctionEnd
