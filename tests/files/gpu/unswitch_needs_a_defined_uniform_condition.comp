// RUN: --ssa-rewrite --loop-unswitch
// ENV: vulkan1.2
// Only the last loop is copied. The first condition may be poison if the loop never runs, and the second is not uniform.
#version 460
layout(local_size_x = 64) in;
layout(push_constant) uniform Job { uint rounds; uint bit; };
layout(binding = 0) buffer Work { uint sums[]; };
void main() {
    uint n = rounds, k = bit, me = gl_LocalInvocationIndex;
    // CHECK-COUNT-4: OpLoopMerge
    // CHECK-NOT: OpLoopMerge
    for (uint i = 0u; i < n; i++) if ((n >> k) != 0u) sums[me] += i;
    for (uint i = 0u; i < n; i++) if (me > k) sums[me] += i;
    for (uint i = 0u; i < n; i++) if (n > k) sums[me] += i;
}
