// Copies with a barrier between them cannot overlap, so the mark is left for the driver. A higher limit unrolls it.
// RUN: -O
// RUN(RAISED): -O --unroll-limit=200
// CHECK: OpLoopMerge {{.*}} Unroll
// RAISED-NOT: OpLoopMerge
// RAISED-COUNT-16: OpControlBarrier
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint src[]; };
layout(binding = 1) buffer Out { uint dst[]; };
shared uint words[64];

void main() {
    uint id = gl_LocalInvocationIndex;
    uint sum = src[id];
    [[unroll]] for (uint turn = 0u; turn < 8u; ++turn) {
        words[id] = sum;
        barrier();
        sum = sum * 3u + words[id ^ 5u];
        barrier();
    }
    dst[id] = sum;
}
