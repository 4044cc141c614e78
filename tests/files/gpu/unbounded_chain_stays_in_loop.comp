// RUN: -O
// ENV: vulkan1.2
// The loop may not run, and then `slot` may be out of bounds.
#version 460
layout(local_size_x = 1) in;
layout(push_constant) uniform Job { uint rounds; uint slot; };
layout(binding = 0) buffer Work { float sums[4]; };
void main() {
    uint n = rounds, k = slot;
    for (uint i = 0u; i < n; i++)
        sums[k] = sums[k] * 0.5 + 1.0;
}
// CHECK: OpLoopMerge
// CHECK: OpAccessChain %_ptr_StorageBuffer_float
