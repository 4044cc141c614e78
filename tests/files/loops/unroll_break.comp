#version 450
// RUN: --ssa-rewrite --loop-unroll
// EXECUTE
// An early exit breaks from one switch around all copies, with the counter that it had.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    uint i = 0u;
    [[unroll]] for (; i < 4u; i++) {
        if ((words[lane * 4u + i] & 3u) == 0u) break;
        sum *= 3u;
    }
    sum += i;
    results[lane] = sum;
}

// CHECK: OpSwitch %uint_0
// CHECK-NOT: OpLoopMerge
// CHECK: OpPhi %uint {{.*}}%uint_4
