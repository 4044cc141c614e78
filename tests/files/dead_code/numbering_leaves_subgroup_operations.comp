// RUN: --ssa-rewrite --redundancy-elimination
// ENV: vulkan1.1
// Fewer invocations take part in the second sum.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

void main() {
    uint id = gl_LocalInvocationIndex;
    dst[id] = subgroupAdd(id);                // CHECK: OpGroupNonUniformIAdd
    if (id < 3u) dst[id] += subgroupAdd(id);  // CHECK: OpGroupNonUniformIAdd
}
