#version 450
// RUN: --ssa-rewrite --loop-invariant-code-motion
// EXECUTE
// ENV: vulkan1.1
// A division that the loop may never run stays in it, and so does a subgroup operation.
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    for (uint i = 0u; i < lane; i++) sum = sum * 3u + 1000u / lane + subgroupAdd(lane);
    results[lane] = sum;
}

// CHECK: OpLoopMerge
// CHECK: OpUDiv
// CHECK: OpGroupNonUniformIAdd
