// RUN: -O
// EXECUTE
// PROMISES
// CHECK-NOT: OpFUnord
// CHECK: OpLogicalNot
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint src[]; };
layout(binding = 1) buffer Out { uint dst[]; };
void main() {
    uint at = gl_LocalInvocationIndex;
    dst[at] = uint(!(uintBitsToFloat(src[at]) <= 1.0));
}
