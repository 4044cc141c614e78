// RUN: -O
// COMPILE: -g2
// Slang copies `bump` for each kind of pointer, and describes `amount` again, in the compilation unit.
[[vk::binding(1, 0)]] RWStructuredBuffer<uint> dst;
static uint total = 1;

void bump(inout uint sum, uint amount) {  // CHECK:     [[NAME:%\w+]] = OpString "amount"
    sum += amount * sum;                  // CHECK:     DebugLocalVariable [[NAME]]{{ }}
}                                         // CHECK-NOT: DebugLocalVariable [[NAME]]{{ }}

struct Pair { uint low, high; };

[shader("compute")]
[numthreads(64, 1, 1)]
void main(uint id : SV_GroupIndex) {
    uint own = id;
    Pair pair = { id, 3 };
    bump(own, id);
    bump(pair.high, own);
    bump(total, own);
    dst[id] = own + pair.high + total;
}
