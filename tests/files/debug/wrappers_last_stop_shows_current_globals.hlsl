// RUN: -O
// COMPILE: -gVS -Od
// PROMISES
// glslang's wrapper returns in the scope of the compilation unit, and we move that stop to the wrapper's own.
[[vk::binding(1, 0)]] RWStructuredBuffer<uint> dst;
static uint seed = 7;

[numthreads(64, 1, 1)]
void main(uint id : SV_GroupIndex) {
    seed += id;
    dst[id] = seed;
}
