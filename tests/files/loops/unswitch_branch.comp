#version 450
// RUN: --ssa-rewrite --loop-unswitch
// EXECUTE
// Each copy keeps one arm.
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };
layout(constant_id = 0) const bool mixes = true;

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    for (uint i = 0u; i < 5u; i++) {
        if (mixes) sum ^= words[i];
        else sum -= words[i];
    }
    results[lane] = sum;
}

// CHECK: OpBranchConditional %mixes
// CHECK: OpLoopMerge
// CHECK-NOT: OpISub
// CHECK: OpLoopMerge
// CHECK-NOT: OpBitwiseXor
// CHECK: OpFunctionEnd
