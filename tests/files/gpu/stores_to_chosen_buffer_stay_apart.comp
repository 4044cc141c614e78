// RUN: -O
// ENV: vulkan1.2
// Each arm has one value of `side`, so neither the load nor the store may be shared between them.
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) buffer Half { uint word; uint other; } halves[2];
layout(binding = 1) uniform Limits { uint limit; } limits[2];
void main() {
    uint side = gl_LocalInvocationIndex >> 5;
    // CHECK: OpBranchConditional
    // CHECK: OpLoad
    // CHECK: OpStore
    // CHECK: OpLoad
    // CHECK: OpStore
    if (side == 0u) halves[side].word = limits[side].limit + 1u;
    else halves[side].word = limits[side].limit * 3u;
}
