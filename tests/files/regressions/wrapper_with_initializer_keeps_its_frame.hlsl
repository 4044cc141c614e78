// RUN: -O
// The initializer leaves the wrapper's call in the scope of the compilation unit.
// COMPILE: -gVS
// PROMISES
[[vk::binding(0)]] StructuredBuffer<uint> src;
[[vk::binding(1)]] RWStructuredBuffer<uint> dst;
static uint bias = 3u;

[numthreads(4, 1, 1)]
void main(uint id : SV_GroupIndex) {
    dst[id] = src[id] + bias;
}
