// RUN: --trim-capabilities
// ENV: vulkan1.2
// Primitive culling implies both ray capabilities. The one that was declared, with its extension, is the one that stays.
// CHECK:      OpCapability Shader
// CHECK-NEXT: OpCapability RayQueryKHR
// CHECK-NEXT: OpExtension "SPV_KHR_ray_query"
#version 460
#extension GL_EXT_ray_query : require
#extension GL_EXT_ray_flags_primitive_culling : require
layout(primitive_culling);
layout(binding = 0) uniform accelerationStructureEXT scene;
void main() {}
