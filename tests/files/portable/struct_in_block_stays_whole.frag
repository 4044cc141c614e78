// RUN: -Os
// TRANSLATE: SPIRV-Cross
// CHECK: %Sun = OpTypeStruct %v3float %float %v4float %mat4v4float
// CHECK: %Frame = OpTypeStruct %mat4v4float
#version 450
struct Sun { vec3 direction; float size; vec4 colour; mat4 shadow; };
layout(binding = 0) uniform Frame { mat4 view; Sun suns[2]; float time; } frame;
layout(location = 0) flat in int which;
layout(location = 0) out vec4 result;
void main() { result = frame.suns[which & 1].colour * frame.time; }
