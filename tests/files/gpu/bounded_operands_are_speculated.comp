// RUN: -O
// ENV: vulkan1.2
// A masked index, a divisor that is never 0 and a masked shift need no guard.
#version 460
layout(local_size_x = 64) in;
layout(push_constant) uniform Job { uint rounds; uint slot; };
layout(binding = 0) buffer Work { uint sums[4]; };
void main() {
    uint n = rounds, k = slot, bit = k & 31u;
    // CHECK-DAG: OpUDiv
    // CHECK-DAG: OpAccessChain %_ptr_StorageBuffer_uint
    // CHECK: OpLoopMerge
    for (uint i = 0u; i < n; i++)
        sums[k & 3u] += n / (k | 1u);
    // CHECK: OpLogicalAnd
    if (k < 32u && (n >> bit) != 0u)
        atomicAdd(sums[0], 1u);
}
