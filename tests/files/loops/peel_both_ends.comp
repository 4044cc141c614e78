#version 450
// RUN: --ssa-rewrite --loop-peeling
// EXECUTE
// RUN(LIMITED): --ssa-rewrite --loop-peeling-threshold=5 --loop-peeling
// The first two iterations and the last run apart, with no selection left. A low threshold forbids it.
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    for (int i = 0; i < 10; i++) {
        if (i < 2) sum ^= 77u;
        if (i == 9) sum += 5u;
        sum *= words[i];
    }
    results[lane] = sum;
}

// CHECK-NOT: OpSelectionMerge
// CHECK: OpLoopMerge
// CHECK: OpBitwiseXor
// CHECK-NOT: {{OpSelectionMerge|OpBitwiseXor}}
// CHECK: OpFunctionEnd
// LIMITED: OpLoopMerge
// LIMITED-NOT: OpLoopMerge
// LIMITED: OpFunctionEnd
