// RUN: -O
// RUN: --ssa-rewrite --if-conversion
// A variable that an arm assigns, and nothing reads, must not keep its old value once the arm is flattened.
// COMPILE: -gVS
// PROMISES
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint src[]; };
layout(binding = 1) buffer Output { uint dst[]; };

void main() {
    uint word = src[gl_LocalInvocationIndex];
    uint unread = 5u;
    if ((word & 1u) == 0u) {
        unread = 9u;
        word += 1u;
    }
    dst[gl_LocalInvocationIndex] = word;
}
