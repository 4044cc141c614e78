#version 450
// RUN: --ssa-rewrite --loop-unroll-partial=3
// EXECUTE
// RUN: --loop-unroll-partial=0
// ERROR: takes a positive whole number
// Without a constant count every copy keeps its test. An unmarked loop stays as it is.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    [[unroll]] for (uint i = 0u; i < lane + 2u; i++) sum = sum * 3u + words[i];
    for (uint i = 0u; i < 6u; i++) sum ^= words[i];
    results[lane] = sum;
}

// CHECK: OpLoopMerge {{.*}} DontUnroll
// CHECK-COUNT-3: OpBranchConditional
// CHECK: OpLoopMerge {{.*}} None
// CHECK: OpBitwiseXor
// CHECK-NOT: OpBitwiseXor
// CHECK: OpFunctionEnd
