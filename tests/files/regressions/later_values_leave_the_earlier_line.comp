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
    uvec2 pair = uvec2(src[0], src[1]);
    dst[gl_LocalInvocationIndex] = pair.x * pair.y;  // CHECK:      OpStore
    pair = uvec2(5u, src[2]);                        // CHECK-NEXT: Debug{{(No)?}}Line
}
