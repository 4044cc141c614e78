// RUN: --copy-propagate-arrays
// EXECUTE
// The original changes further down the loop, before the next turn reads the copy.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

void main() {
    uint id = gl_LocalInvocationIndex;
    uint cells[2] = uint[](src[id], id);
    uint copy[2] = cells;         // CHECK: OpStore %copy
    for (uint n = 0u; n < 4u; n++) {
        dst[id] += copy[n & 1u];  // CHECK: OpAccessChain {{%\w+}} %copy
        cells[n & 1u] = n;
    }
}
