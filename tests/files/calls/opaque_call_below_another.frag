// RUN: --inline-entry-points-opaque
// `shade` passes nothing opaque and stays a call. The call inside it is inlined all the same.
#version 450
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 colour;

vec4 fetch(sampler2D from) { return texture(from, place); }
vec4 shade() { return fetch(picture) * 0.5; }
void main() { colour = shade(); }

// CHECK:     OpFunctionCall %v4float %shade_
// CHECK:     %shade_ = OpFunction
// CHECK-NOT: OpFunctionCall
// CHECK:     OpImageSampleImplicitLod
