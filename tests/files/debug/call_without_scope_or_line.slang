// RUN: -O
// COMPILE: -g2
// PROMISES
// After `hash`, the call of `emit` has neither scope nor line. Its site has the line 0, also where `work` goes first.
// CHECK: DebugInlinedAt %uint_0
[[vk::binding(1, 0)]] RWStructuredBuffer<uint> dst;
[ForceInline] float half_of(float whole) { return whole * 0.5; }
[ForceInline] uint hash(uint word) {
    if (word == 0) return 1;
    return word * 9;
}
void emit(uint word) { dst[word & 63] = word; }
void work(uint count) {
    float step = half_of(count);
    uint first = uint(step);
    for (uint i = 0; i < count; i++) {
        emit(hash(i + first));
    }
}
[shader("compute")]
[numthreads(1, 1, 1)]
void main(uint id : SV_GroupIndex) {
    work(id + 3);
}
