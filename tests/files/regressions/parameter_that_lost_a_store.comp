// RUN: --passes=forward-memory,inline-all
// The memory behind a parameter lacks an overwritten store, so it cannot be shown after inlining either.
// COMPILE: -gVS
// PROMISES
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint src[]; };
layout(binding = 1) buffer Output { uint dst[]; };

void scramble(inout uint word) {
    word = src[1];
    dst[4u + gl_LocalInvocationIndex] = src[2];
    word = src[3];
}

void main() {
    uint word = src[0];
    scramble(word);
    dst[gl_LocalInvocationIndex] = word;
}
