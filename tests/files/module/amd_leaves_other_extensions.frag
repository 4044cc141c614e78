// RUN: --amd-ext-to-khr
// This extension has no portable form.
#version 450
#extension GL_AMD_shader_explicit_vertex_parameter : require
layout(location = 0) __explicitInterpAMD in float value;
layout(location = 0) out float result;

// CHECK: OpExtension "SPV_AMD_shader_explicit_vertex_parameter"
// CHECK: InterpolateAtVertexAMD
void main() { result = interpolateAtVertexAMD(value, 0); }
