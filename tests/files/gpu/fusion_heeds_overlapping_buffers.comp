// RUN: --ssa-rewrite --loop-fusion=100
// ENV: vulkan1.2
// If both bindings are one buffer, the second loop reads what later iterations of the first write.
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) buffer A { uint a[]; };
layout(binding = 1) buffer B { uint b[]; };
void main() {
    // CHECK-COUNT-2: OpLoopMerge
    for (uint i = 0u; i < 8u; i++) a[i] += 1u;
    for (uint i = 0u; i < 8u; i++) b[i + 1u] *= 3u;
}
