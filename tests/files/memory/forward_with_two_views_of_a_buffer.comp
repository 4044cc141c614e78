// RUN: --ssa-rewrite --redundancy-elimination --passes=forward-memory
// EXECUTE
// Both blocks are bound to the same memory, even though one is only read through.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

layout(set = 0, binding = 1) readonly buffer View { uint view[]; };
void main() {
    uint id = gl_LocalInvocationIndex;
    dst[id] = src[id];         // CHECK: OpStore
    uint first = view[id];     // CHECK: OpLoad %uint [[VIEW:%\w+]]
    dst[id] = first + 1u;      // CHECK: OpStore
    dst[id + 64u] = view[id];  // CHECK: OpLoad %uint [[VIEW]]
}
