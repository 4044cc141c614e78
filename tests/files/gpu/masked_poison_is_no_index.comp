// RUN: -O
// ENV: vulkan1.2
// The mask bounds the index only if the shift is defined, which it need not be when the loop does not run.
#version 460
layout(local_size_x = 64) in;
layout(push_constant) uniform Job { uint rounds; uint bit; };
layout(binding = 0) buffer Work { uint sums[4]; };
void main() {
    uint n = rounds, k = bit;
    // CHECK: OpLoopMerge
    // CHECK: OpAccessChain %_ptr_StorageBuffer_uint
    for (uint i = 0u; i < n; i++)
        sums[(n >> k) & 3u] += i;
}
