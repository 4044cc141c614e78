// RUN: -O
// COMPILE: -gVS
// PROMISES
// Each frame has its own `bins`, on one memory. The frame that a stop is in must have made the last declaration.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

uint bins[4];
void put(uint word) {
    bins[word & 3u] = word;                   // CHECK: DebugDeclare [[OUTER:%\w+]] %bins
}                                             // CHECK: DebugDeclare [[INNER:%\w+]] %bins
void main() {                                 // CHECK: OpStore
    uint id = gl_LocalInvocationIndex;        // CHECK: DebugDeclare [[OUTER]] %bins
    put(id);                                  // CHECK: OpLoad
    dst[id] = bins[(id * 5u) & 3u];
}
