// RUN: --passes=pass-in-place
// EXECUTE
// An `inout` argument needs no copy, and neither does one that the callee only reads.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

void bump(inout uint cells[4], uint at) { cells[at & 3u]++; }
uint read(uint cells[4], uint at) { return cells[at & 3u]; }
void main() {
    uint id = gl_LocalInvocationIndex;
    uint table[4] = uint[](1u, 2u, 3u, id);
    bump(table, src[id]);       // CHECK: OpFunctionCall %void {{%\w+}} %table
    dst[id] = read(table, id);  // CHECK: OpFunctionCall %uint {{%\w+}} %table
}
