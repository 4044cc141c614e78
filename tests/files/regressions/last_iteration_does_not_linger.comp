// RUN: -O
// The first value of the variable is gone. The second iteration must not show the last value of the first for it.
// COMPILE: -gVS
// PROMISES
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint src[]; };
layout(binding = 1) buffer Output { uint dst[]; };

void main() {
    for (uint turn = 0u; turn < 2u + (src[0] & 1u); turn++) {
        uint unused = src[turn + 1u];
        dst[gl_LocalInvocationIndex] += turn;
        unused = 99u;
    }
}
