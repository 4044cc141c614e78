// RUN: --passes=merge-functions
// EXECUTE
// A decoration keeps two functions apart. So does a shared callee, whose call stack would lose a frame.
#version 450
layout(binding = 0) buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };

float exact(float x) { precise float y = x * 2.0; return y; }
float loose(float x) { float y = x * 2.0; return y; }
uint halve(uint x) { return x / 2u; }
uint first(uint x) { return halve(x); }
uint second(uint x) { return halve(x); }

// CHECK: OpFunctionCall %float %exact
// CHECK: OpFunctionCall %float %loose
// CHECK: OpFunctionCall %uint %first
// CHECK: OpFunctionCall %uint %second
void main() { outputs[0] = uint(exact(1.0) + loose(2.0)) + first(inputs[0]) + second(inputs[1]); }
