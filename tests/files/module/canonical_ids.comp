// RUN: --canonicalize-ids
// COMPILE: -gVS
// EXECUTE
// Ids spread over a wide range, and the code stays as it was.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };

// CHECK: Bound: {{\d{5}$}}
// CHECK: OpIAdd
void main() { outputs[0] = inputs[0] + inputs[1]; }
