// RUN: --ssa-rewrite --redundancy-elimination --passes=forward-memory
// EXECUTE
// The atomic reads the first store and changes the word.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

void main() {
    uint id = gl_LocalInvocationIndex;
    dst[id] = 5u;                 // CHECK: OpStore [[WORD:%\w+]] %uint_5
    atomicAdd(dst[id], src[id]);  // CHECK: OpAtomicIAdd
    dst[id] = dst[id] * 3u;       // CHECK: OpLoad %uint [[WORD]]
}
