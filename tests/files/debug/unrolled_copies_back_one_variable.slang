// RUN: -O
// COMPILE: -g2
// PROMISES
// Each copy of the body has its own memory for `pair`. A store at an unknown index has no DebugValue, but assigns.
[[vk::binding(1, 0)]] RWStructuredBuffer<uint> dst;

[shader("compute")]
[numthreads(64, 1, 1)]
void main(uint id : SV_GroupIndex) {
    [ForceUnroll] for (uint i = 0; i < 2; i++) {
        uint pair[2] = { i, 9 };
        pair[id & 1] = id + 100;
        dst[id + 64 * i] = pair[0] + pair[1];
    }
}
