// RUN: --passes=variables-to-values,split-loops=1,unroll
// Fission reorders the stores to an array. Unrolling then frees it, but its values must stay hidden.
// COMPILE: -gVS
// PROMISES
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint src[]; };
layout(binding = 1) buffer Output { uint dst[]; };

void main() {
    uint words[4] = uint[4](11u, 12u, 13u, 14u);
    uint other[4] = uint[4](21u, 22u, 23u, 24u);
    [[unroll]] for (int at = 0; at < 3; at++) {
        words[at] = src[at];
        other[at] = src[at + 4];
    }
    dst[gl_LocalInvocationIndex] = words[0] + words[1] * words[2] + other[0] * other[1] + other[2];
}
