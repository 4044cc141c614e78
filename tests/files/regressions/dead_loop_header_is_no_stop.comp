// RUN: --passes=promote,simplify-flow,dead-code
// What is left of a dead loop's header must not stop on a line whose assignments are forgotten.
// COMPILE: -gVS
// PROMISES
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint src[]; };
layout(binding = 1) buffer Output { uint dst[]; };

void main() {
    uint count = 0u;
    uint turn = 0u;
    dst[gl_LocalInvocationIndex] = 1u;
    do {
        count = 5u;
        turn += 1u;
    } while (turn < 1u);
    dst[gl_LocalInvocationIndex + 4u] = 2u;
}
