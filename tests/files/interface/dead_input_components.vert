// RUN: --eliminate-dead-input-components
// RUN(KEPT): --eliminate-dead-input-components --preserve-interface
// An array is cut after the last element that is read, unless an index varies.
// CHECK-DAG: %weights = OpVariable %_ptr_Input__arr_v4float_uint_2 Input
// CHECK-DAG: %places = OpVariable %_ptr_Input__arr_v4float_uint_4 Input
// KEPT:      %weights = OpVariable %_ptr_Input__arr_v4float_uint_4 Input
#version 450
layout(location = 0) in vec4 weights[4];
layout(location = 4) in vec4 places[4];
void main() { gl_Position = weights[1] * places[gl_VertexIndex]; }
