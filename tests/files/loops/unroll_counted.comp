#version 450
// RUN: --ssa-rewrite --loop-unroll
// EXECUTE
// Each copy indexes with its own constant.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    [[unroll]] for (int i = 9; i > 3; i -= 2) sum = sum * 3u + words[i];
    results[lane] = sum;
}

// CHECK-NOT: OpLoopMerge
// CHECK: OpAccessChain {{.*}} %int_0 %int_9
// CHECK: OpAccessChain {{.*}} %int_0 %int_7
// CHECK: OpAccessChain {{.*}} %int_0 %int_5
// CHECK-NOT: OpAccessChain {{.*}} %int_0 %int_3
// CHECK: OpFunctionEnd
