#version 450
// RUN: --ssa-rewrite --loop-unroll-partial=3
// EXECUTE
// Ten iterations end in the second of three copies, which alone keeps the test.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    [[unroll]] for (uint i = 0u; i < 10u; i++) sum = sum * 3u + words[i];
    results[lane] = sum;
}

// CHECK: OpLoopMerge {{.*}} DontUnroll
// CHECK-NOT: OpBranchConditional
// CHECK: OpIMul
// CHECK: OpBranchConditional
// CHECK-COUNT-2: OpIMul
// CHECK-NOT: OpBranchConditional
// CHECK: OpFunctionEnd
