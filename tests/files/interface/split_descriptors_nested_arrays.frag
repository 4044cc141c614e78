// RUN: --descriptor-scalar-replacement
// RUN: --descriptor-array-scalar-replacement
// RUN(KEPT): --descriptor-composite-scalar-replacement
// RUN(ALL): --descriptor-scalar-replacement --preserve-bindings
// Each element that is used gets the binding that its place in the array gives it.
// CHECK:     OpEntryPoint Fragment %main "main" %color %textures_1__2_ %tints_1_
// CHECK-DAG: OpDecorate %textures_1__2_ Binding 7
// CHECK-DAG: OpDecorate %tints_1_ Binding 21
// CHECK:     OpAccessChain %_ptr_Uniform_v4float %tints_1_ %int_0
// KEPT:      OpAccessChain {{%\w+}} %textures %int_1 %int_2
// ALL:       OpDecorate %textures_0__1_ Binding 3
// ENV: spv1.4
#version 450
layout(location = 0) out vec4 color;
layout(binding = 2) uniform sampler2D textures[2][3];
layout(binding = 20) uniform Tint { vec4 value; } tints[2];
void main() { color = texture(textures[1][2], vec2(0.5)) * tints[1].value; }
