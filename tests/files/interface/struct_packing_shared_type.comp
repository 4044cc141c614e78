// RUN: --struct-packing=Data:std430
// An array type that another block uses keeps its stride, and gets the room for it.
// CHECK: ArrayStride 16
// CHECK: OpMemberDecorate %Data 1 Offset 4
// CHECK: OpMemberDecorate %Data 2 Offset 52
// CHECK: OpMemberDecorate %Other 0 Offset 0
#version 450
struct Weights { float values[3]; };
layout(binding = 0, std140) buffer Data { float scale; Weights weights; float last; } data;
layout(binding = 1, std140) buffer Other { Weights weights; } other;
void main() { data.scale = other.weights.values[1]; }
