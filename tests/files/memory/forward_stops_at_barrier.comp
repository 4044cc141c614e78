// RUN: --ssa-rewrite --redundancy-elimination --passes=forward-memory
// EXECUTE
// Another invocation reads the first store and overwrites it between the barriers.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

shared uint cells[64];
void main() {
    uint id = gl_LocalInvocationIndex;
    cells[id] = src[id];  // CHECK: OpStore [[MINE:%\w+]]
    barrier();            // CHECK: OpControlBarrier
    cells[id ^ 1u] += id;
    barrier();            // CHECK: OpControlBarrier
    dst[id] = cells[id];  // CHECK: OpLoad %uint [[MINE]]
}
