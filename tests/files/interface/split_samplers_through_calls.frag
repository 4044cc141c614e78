// RUN: --split-combined-image-sampler
// RUN(APART): --split-combined-image-sampler --resolve-binding-conflicts
// COMPILE: -gV
// Variables, arrays and parameters are split, and the halves are joined where they are sampled.
// CHECK:     OpEntryPoint Fragment %main "main" {{.*}}%textures_image %textures_sampler
// CHECK-DAG: OpDecorate %textures_image Binding 2
// CHECK-DAG: OpDecorate %textures_sampler Binding 2
// CHECK:     OpFunctionCall %v4float {{%\w+ %\w+ %\w+$}}
// CHECK:     %given_image = OpFunctionParameter
// CHECK:     %given_sampler = OpFunctionParameter
// CHECK:     [[IMAGE:%\w+]] = OpLoad {{%\w+}} %given_image
// CHECK:     [[SAMPLER:%\w+]] = OpLoad {{%\w+}} %given_sampler
// CHECK:     OpSampledImage {{%\w+}} [[IMAGE]] [[SAMPLER]]
// APART-DAG: OpDecorate %textures_image Binding 2
// APART-DAG: OpDecorate %textures_sampler Binding 3
#version 450
#extension GL_EXT_nonuniform_qualifier : enable
layout(location = 0) flat in int which;
layout(location = 0) out vec4 color;
layout(binding = 2) uniform sampler2D textures[2];
vec4 look(sampler2D given) { return texture(given, vec2(0.5)) + texelFetch(given, ivec2(0), 0); }
void main() { color = look(textures[which]); }
