// Once its stores have moved to the turned ring, `window` looks like a copy that never changes. In the source it does.
// COMPILE: -gVS
// RUN: -O
// PROMISES
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Source { uint source[]; };
layout(binding = 1) buffer Target { uint target[]; };

struct Table { uint rows[4]; uint extra; };

void main() {
    Table table = Table(uint[](source[0], source[1], source[2], source[3]), 7u);
    for (uint pass = 0u; pass < (source[5] & 1u) + 2u; pass++)
        table.extra += table.rows[table.extra & 3u];
    uint window[4] = table.rows;
    for (uint turn = 0u; turn < 36u; turn++) {
        uint word = window[turn & 3u];
        window[(turn + 1u) & 3u] = word * 5u + turn;
        target[1] += word;
    }
    target[0] = 1u;
}
