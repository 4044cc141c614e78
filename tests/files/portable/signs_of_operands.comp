// RUN: -O
// EXECUTE
// PROMISES
// TRANSLATE: naga
// CHECK: OpShiftRightLogical %uint
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { int src[]; };
layout(binding = 1) buffer Out { int dst[]; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    int x = src[i];
    dst[i] = int(uint(x) >> 4u);
    dst[i + 64u] = floatBitsToInt(float(uint(x)));
}
