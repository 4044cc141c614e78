// RUN: --ssa-rewrite --loop-unroll
// EXECUTE
// Slang puts the test inside a switch. Only the copies of a body that has a continue keep it.
[[vk::binding(0)]] StructuredBuffer<uint> words;
[[vk::binding(1)]] RWStructuredBuffer<uint> results;

[numthreads(4, 1, 1)]
void main(uint lane : SV_GroupIndex) {
    uint sum = words[lane];
    [unroll] for (uint i = 0; i < 4; i++) sum = sum * 3 + words[i];
    [unroll] for (uint i = 0; i < 3; i++) {
        if ((words[lane + i] & 1) == 0) continue;
        sum = sum * 5 + i;
    }
    results[lane] = sum;
}

// CHECK-NOT: OpLoopMerge
// CHECK-COUNT-3: OpSwitch
// CHECK-NOT: {{OpSwitch|OpLoopMerge}}
// CHECK: OpFunctionEnd
