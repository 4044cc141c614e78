// RUN: --inline-entry-points-exhaustive
// COMPILE: -g2
// PROMISES
// After `square`, Slang leaves the rest of `work` without a scope. `work` must stay in the call stack of `emit`.
[[vk::binding(1, 0)]] RWStructuredBuffer<uint> dst;
[ForceInline] uint square(uint word) { return word * word; }
void emit(uint at, uint word) {
    dst[at] = word;
}
void work(uint id) {
    uint a = square(id + 1);
    emit(id, a);
    emit(id + 256, a);
}
[shader("compute")]
[numthreads(64, 1, 1)]
void main(uint id : SV_GroupIndex) {
    work(id);
    work(id + 64);
}
