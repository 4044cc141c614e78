// RUN: --eliminate-dead-members
// The members that are read keep their offsets. A struct inside the block stays whole.
// CHECK:      OpMemberDecorate %Scene 0 Offset 64
// CHECK:      %Light = OpTypeStruct %v4float %v4float{{$}}
// CHECK:      %Scene = OpTypeStruct %_arr_Light_uint_2{{$}}
// CHECK:      OpAccessChain %_ptr_Uniform_v4float %scene %int_0 %int_1 %int_1
#version 450
struct Light { vec4 place; vec4 color; };
layout(binding = 0) uniform Scene { mat4 view; Light lights[2]; float time; } scene;
layout(location = 0) out vec4 color;
void main() { color = scene.lights[1].color; }
