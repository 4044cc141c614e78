// RUN: -Og
// COMPILE: -g2
// PROMISES
// The phis of `a` and `b` swap, so one reads the other through a third. Neither variable is ended in the loop.
[[vk::binding(1, 0)]] RWStructuredBuffer<uint> dst;
[shader("compute")]
[numthreads(1, 1, 1)]
void main(uint id : SV_GroupIndex) {
    uint a = id + 5, b = id + 9;
    for (uint i = 0; i < id + 3; i++) {
        dst[i] = a;
        uint held = a;
        a = b;
        b = held;
    }
    dst[4] = a - b;
}

// CHECK:      OpPhi %uint %uint_0
// CHECK-NEXT: [[B:%\w+]] = OpPhi
// CHECK-NEXT: [[A:%\w+]] = OpPhi
// CHECK:      DebugValue {{%\w+}} [[A]] %
// CHECK-NEXT: DebugValue {{%\w+}} [[B]] %
