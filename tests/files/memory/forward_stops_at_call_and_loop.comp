// RUN: --ssa-rewrite --redundancy-elimination --passes=forward-memory
// EXECUTE
// The callee reads and writes the variable, and so does a later turn of the loop.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

uint total;
void triple() { total *= 3u; }
void main() {
    uint id = gl_LocalInvocationIndex;
    total = src[id];                  // CHECK: OpStore %total
    triple();                         // CHECK: OpFunctionCall
    total += 1u;                      // CHECK: OpLoad %uint %total
    for (uint n = 0u; n < id; n++) {  // CHECK: OpLoopMerge
        total += n;                   // CHECK: OpLoad %uint %total
    }
    dst[id] = total;
}
