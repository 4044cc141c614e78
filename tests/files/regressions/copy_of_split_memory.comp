// The array stays in memory when its struct is split. No record tells of its stores, so it cannot stand for the copy.
// COMPILE: -gVS
// RUN: -O
// PROMISES
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Source { uint source[]; };
layout(binding = 1) buffer Target { uint target[]; };
struct Table { uint rows[4]; };

void main() {
    Table table = Table(uint[](source[0], source[1], source[2], source[3]));
    Table copy = table;
    uint row = copy.rows[source[4] & 3u];
    table.rows[source[5] & 3u] = row + 1u;
    target[0] = row;
    target[1] = table.rows[source[6] & 3u];
}
