// RUN: -O
// RUN: -Og
// glslang calls `main` from a wrapper without debug info. The call stack has both, before and after inlining.
// COMPILE: -gVS
// PROMISES
[[vk::binding(0)]] StructuredBuffer<uint> src;
[[vk::binding(1)]] RWStructuredBuffer<uint> dst;

[numthreads(4, 1, 1)]
void main(uint id : SV_GroupIndex) {
    dst[id] = src[id] + 1u;
}
