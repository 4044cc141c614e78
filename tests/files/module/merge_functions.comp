// RUN: --passes=merge-functions
// COMPILE: -gVS
// EXECUTE
// Twins merge, and then so do their callers. They keep no name or line. A function that differs in a constant stays.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };

uint first(uint x) { return x * 3u + 1u; }
uint second(uint y) { return y * 3u + 1u; }
uint other(uint z) { return z * 3u + 2u; }
uint call_first(uint x) { return first(x) ^ x; }
uint call_second(uint y) { return second(y) ^ y; }

// CHECK: OpFunctionCall %uint [[CALLER:%\d+]]
// CHECK: OpFunctionCall %uint [[CALLER]]
// CHECK: OpFunctionCall %uint %other{{\w+}}
// CHECK: {{%\d+}} = OpFunction %uint
// CHECK-NOT: Debug{{(Line|Scope|Declare|Value|Function)}}
// CHECK: OpFunctionEnd
// CHECK-NEXT: %other{{\w+}} = OpFunction %uint
// CHECK: DebugLine
// CHECK: [[CALLER]] = OpFunction %uint
// CHECK-NOT: Debug{{(Line|Scope|Declare|Value|Function)}}
// CHECK-NOT: OpFunction %uint
void main() { outputs[0] = call_first(inputs[0]) + call_second(inputs[1]) + other(inputs[2]); }
