#version 450
// RUN: --ssa-rewrite --loop-peeling
// EXECUTE
// The rest of the loop runs only if the peeled part did not end it.
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    for (uint i = 0u; i < lane * 2u; i++) {
        if (i < 3u) sum ^= 77u;
        sum *= words[i];
    }
    results[lane] = sum;
}

// CHECK: OpLoopMerge
// CHECK: OpBitwiseXor
// CHECK: OpSelectionMerge
// CHECK: OpLoopMerge
// CHECK-NOT: OpBitwiseXor
// CHECK: OpFunctionEnd
