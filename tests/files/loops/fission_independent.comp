#version 450
// RUN: --ssa-rewrite --loop-fission=1
// EXECUTE
// RUN(ROOMY): --ssa-rewrite --loop-fission=40
// Two sums get a loop each, unless the threshold is high enough.
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    uint product = 1u;
    for (uint i = 0u; i < 6u; i++) {
        sum ^= words[i];
        product *= words[i + 8u] | 1u;
    }
    sum += product;
    results[lane] = sum;
}

// CHECK: OpLoopMerge
// CHECK-NOT: OpIMul
// CHECK: OpBitwiseXor
// CHECK: OpLoopMerge
// CHECK-NOT: OpBitwiseXor
// CHECK: OpIMul
// ROOMY: OpLoopMerge
// ROOMY-NOT: OpLoopMerge
// ROOMY: OpFunctionEnd
