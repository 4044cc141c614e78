// RUN: --relax-float-ops --convert-relaxed-to-half
// ENV: vulkan1.3
// A component of a vector that is not narrowed is picked at its own width.
#version 460
#extension GL_NV_cooperative_vector : require
layout(binding = 0) buffer Data { float values[]; };

void main() {
    values[0] = coopvecNV<float, 5>(values[1])[gl_LocalInvocationIndex];  // CHECK: OpVectorExtractDynamic %float
}
