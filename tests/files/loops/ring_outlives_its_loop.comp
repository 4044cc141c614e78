// Each run of the inner loop reads what the run before it left, so the ring has to be put back.
// RUN: -O
// EXECUTE
// CHECK: OpLoopMerge
// CHECK-NOT: OpAccessChain %_ptr_Function
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint src[]; };
layout(binding = 1) buffer Out { uint dst[]; };

void main() {
    uint ring[4];
    uint sum = gl_LocalInvocationIndex;
    for (uint run = 0u; run < src[0] % 2u + 2u; ++run) {
        for (uint i = 0u; i < 40u; ++i) {
            if (run > 0u) sum = sum * 3u + ring[(i + 1u) & 3u];
            ring[i & 3u] = sum + src[i];
        }
    }
    dst[gl_LocalInvocationIndex] = sum;
}
