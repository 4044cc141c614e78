// RUN: --eliminate-dead-input-components
// A fragment shader's inputs have to match the stage before.
// CHECK: %weights = OpVariable %_ptr_Input__arr_v4float_uint_4 Input
#version 450
layout(location = 0) in vec4 weights[4];
layout(location = 0) out vec4 color;
void main() { color = weights[1]; }
