// RUN: -O
// TRANSLATE: SPIRV-Cross
// CHECK: OpCompositeExtract %uint %gl_WorkGroupSize 0
#version 450
layout(local_size_x_id = 0) in;
layout(binding = 1) buffer Out { uint dst[]; };
void main() {
    uvec3 size = gl_WorkGroupSize;
    dst[gl_LocalInvocationIndex] = size.x * gl_WorkGroupID.x;
}
