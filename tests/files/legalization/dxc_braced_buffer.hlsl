// RUN: --legalize-hlsl -O
// ENV: vulkan1.1
// INVALID-INPUT
// COMPILE: dxc
// DXC's code for the initializer is ill-typed, and goes.
// CHECK: [[BIN:%\w+]] = OpAccessChain {{%\w+}} %totals
// CHECK: OpIAdd
// CHECK: OpStore [[BIN]]
RWStructuredBuffer<uint> totals;
struct Tally { RWStructuredBuffer<uint> bins; };
[numthreads(8, 1, 1)]
void main(uint t : SV_GroupIndex) {
    Tally tally = { totals };
    tally.bins[t] += t;
}
