// RUN: --passes=promote,simplify,unroll,join-blocks,dead-globals
// Stepping out of a call stops on its line again, where the counter has not been raised yet.
// COMPILE: -gVS
// PROMISES
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint src[]; };
layout(binding = 1) buffer Output { uint dst[]; };

void put() {
    dst[gl_LocalInvocationIndex] += src[0];
}

void main() {
    uint count = 0u;
    [[unroll]] do {
        put();
    } while (++count < 2u);
}
