// RUN: --passes=pass-in-place
// EXECUTE
// The first callee changes its own copy. The second would see its writes through its other parameter.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

uint spoil(uint cells[2]) { cells[0] += 5u; return cells[0]; }
void swap(uint old[2], inout uint cells[2]) { cells[0] = old[1]; cells[1] = old[0]; }
void main() {
    uint id = gl_LocalInvocationIndex;
    uint table[2] = uint[](src[id], id);
    dst[id] = spoil(table);  // CHECK: OpFunctionCall %uint {{%\w+}} %param
    swap(table, table);      // CHECK: OpFunctionCall %void {{.*}}%param
    dst[id + 64u] = table[0] * 3u + table[1];
}
