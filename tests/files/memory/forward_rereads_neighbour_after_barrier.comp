// RUN: --ssa-rewrite --redundancy-elimination --passes=forward-memory
// This invocation reads a cell twice, and only its neighbour writes it in between.
// COMPILE: -gVS
// PROMISES
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint src[]; };
layout(binding = 1) buffer Output { uint dst[]; };

shared uint cells[5];

void main() {
    uint id = gl_LocalInvocationIndex;
    cells[id + 1u] = src[id];
    barrier();
    uint before = cells[id + 1u];
    barrier();
    cells[id] = id;
    barrier();
    dst[id] = before * 3u + cells[id + 1u];
}
