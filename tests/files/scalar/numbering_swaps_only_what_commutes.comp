// RUN: -O
// EXECUTE
// The two sums are one value. The two differences are not.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer Input { uint src[]; };
layout(binding = 1) buffer Output { uint dst[]; };

void main() {
    uint a = src[0], b = src[1];
    dst[0] = a + b;  // CHECK:     OpIAdd
    dst[1] = b + a;  // CHECK-NOT: OpIAdd
    dst[2] = a - b;  // CHECK:     OpISub %uint [[A:%\w+]] [[B:%\w+]]
    dst[3] = b - a;  // CHECK:     OpISub %uint [[B]] [[A]]
}
