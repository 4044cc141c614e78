// RUN: -O
// COMPILE: -g2
// After code that it has inlined itself, Slang leaves the call to `emit` with no scope and no line.
[[vk::binding(1, 0)]] RWStructuredBuffer<uint> dst;

[ForceInline] uint pick(uint word) {
    if (word > 3)
        return word * 3;
    return word + 1;
}

[ForceInline] uint twice(uint word) {
    uint picked = pick(word);
    picked = pick(picked);
    return picked;
}

void emit(uint id, uint word) { dst[id] = word; }

[shader("compute")]
[numthreads(64, 1, 1)]
void main(uint id : SV_GroupIndex) {
    emit(id, twice(id));  // CHECK: DebugInlinedAt %uint_0 {{%\w+$}}
}
