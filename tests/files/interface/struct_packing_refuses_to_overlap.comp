// RUN: --struct-packing=Weights:std140
// ERROR: it would outgrow its place
// A wider stride would run the struct into the member after it.
#version 450
struct Weights { float values[3]; };
layout(binding = 0, std430) buffer Data { Weights weights; float last; } data;
void main() { data.last = data.weights.values[1]; }
