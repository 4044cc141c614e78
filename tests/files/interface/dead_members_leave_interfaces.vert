// RUN: --eliminate-dead-members
// Outputs have to match the next stage, and storage buffers keep their shape.
// CHECK-DAG: %Varyings = OpTypeStruct %v4float %v2float
// CHECK-DAG: %Places = OpTypeStruct %float %v2float
// CHECK-DAG: %gl_PerVertex = OpTypeStruct %v4float %float
#version 450
layout(location = 0) out Varyings { vec4 color; vec2 place; } varyings;
layout(binding = 0) readonly buffer Places { float scale; vec2 first; } places;
void main() { varyings.place = places.first; gl_Position = vec4(0.0); }
