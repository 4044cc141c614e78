#version 450
// RUN: --ssa-rewrite --loop-unswitch
// EXECUTE
// Invocations would part ways before the barrier, so the decision stays in the loop.
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    bool is_odd = (lane & 1u) != 0u;
    for (uint i = 0u; i < 5u; i++) {
        if (is_odd) sum ^= words[i];
        barrier();
    }
    results[lane] = sum;
}

// CHECK: OpLoopMerge
// CHECK-NOT: OpLoopMerge
// CHECK: OpFunctionEnd
