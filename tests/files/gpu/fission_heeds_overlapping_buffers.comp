// RUN: --ssa-rewrite --loop-fission=1
// ENV: vulkan1.2
// Two buffers may be one, so the statements of the first loop stay together. `restrict` frees those of the second.
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) buffer A { uint a[]; };
layout(binding = 1) buffer B { uint b[]; };
layout(binding = 2) restrict buffer C { uint c[]; };
void main() {
    // CHECK-COUNT-3: OpLoopMerge
    // CHECK-NOT: OpLoopMerge
    for (uint i = 0u; i < 8u; i++) { a[i] += 1u; b[i + 1u] *= 3u; }
    for (uint i = 0u; i < 8u; i++) { a[i] += 1u; c[i + 1u] *= 3u; }
}
