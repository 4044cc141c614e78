// RUN: --remove-duplicates
// COMPILE: -gVS
// EXECUTE
// The two buffer blocks, and the two structs, become one each.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };
struct Left { uint a; float b; };
struct Right { uint c; float d; };

// CHECK: OpTypeStruct %uint %float
// CHECK-NOT: OpTypeStruct %uint %float
uint sum(Left left, Right right) { return left.a + right.c + uint(left.b * right.d); }
void main() { outputs[0] = sum(Left(inputs[0], 2.0), Right(inputs[1], 3.0)); }
