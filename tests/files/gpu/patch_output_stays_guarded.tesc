// RUN: -O
// ENV: vulkan1.2
// Only invocation 0 touches `level`, which the whole patch shares.
#version 460
layout(vertices = 4) out;
layout(location = 0) in float given[];
layout(location = 0) patch out float level;
layout(location = 1) out float copy[];
void main() {
    bool leads = gl_InvocationID == 0;
    if (leads) level = given[0];
    float mine = 0.0;
    if (leads) mine = level;
    copy[gl_InvocationID] = mine;
}
// CHECK: OpStore %level
// CHECK: OpBranchConditional
// CHECK: OpLoad %float %level
