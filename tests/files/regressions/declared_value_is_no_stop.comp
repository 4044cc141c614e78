// RUN: --passes=compact-ids
// glslang declares a const parameter on its value. Written as a DebugValue, it must not stop on the heading.
// COMPILE: -gVS
// PROMISES
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint src[]; };
layout(binding = 1) buffer Output { uint dst[]; };

void put(const in uint[2] words) {
    dst[gl_LocalInvocationIndex] = words[1];
}

void main() {
    put(uint[2](src[0], src[1]));
}
