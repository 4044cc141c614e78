// RUN: -O
// What a line assigns is not written under the line before. Optimizing the output again would stop there and show it.
// COMPILE: -gVS
// PROMISES
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint src[]; };
layout(binding = 1) buffer Output { uint dst[]; };

void main() {
    uint first = src[0], second = src[1];
    dst[gl_LocalInvocationIndex] = first * second;  // CHECK:      OpStore
    first = 5u, second = 6u;                        // CHECK-NEXT: DebugNoLine
}
