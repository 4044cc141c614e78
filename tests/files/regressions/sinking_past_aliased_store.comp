// RUN: --ssa-rewrite --code-sink
// A load stays above a store that reaches the same buffer through another block.
// COMPILE: -gVS
// PROMISES
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint src[]; };
layout(binding = 1) buffer Output { uint dst[]; };

layout(binding = 1) buffer View { uint seen[]; };

void main() {
    uint before = seen[gl_LocalInvocationIndex];
    dst[gl_LocalInvocationIndex] = 7u;
    if (src[0] != 0u) {
        dst[gl_LocalInvocationIndex + 4u] = before;
    }
}
