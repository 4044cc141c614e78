// The product leaves the loop. The sum would hold one more register for one cheap step, and the test stays with its branch.
// RUN: -O
// EXECUTE
// CHECK: OpIMul %uint {{%\w+}} %uint_77
// CHECK: OpLoopMerge
// CHECK-DAG: OpIAdd %uint {{%\w+}} %uint_64
// CHECK-DAG: OpUGreaterThan
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint src[]; };
layout(binding = 1) buffer Out { uint dst[]; };

void main() {
    uint id = gl_LocalInvocationIndex;
    for (uint i = 0u; i < src[0] % 5u; ++i) {
        dst[id] += (id * 77u) ^ ((id + 64u) >> i);
        if (id > 9u) dst[id + 128u] += i;
    }
}
