// RUN: --upgrade-memory-model
// A tessellation control barrier has to say that it orders outputs.
#version 450
layout(vertices = 3) out;
layout(location = 0) out float weights[];

void main() {
    weights[gl_InvocationID] = 1.0;
    // CHECK: OpControlBarrier %uint_2 %uint_2 %uint_4104
    barrier();
    weights[gl_InvocationID] += weights[0];
}
