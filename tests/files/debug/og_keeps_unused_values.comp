// RUN: -Og
// EXECUTE
// COMPILE: -gVS
// The product is kept for the debugger alone. The call is inlined, and the dead branch goes.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

uint next(uint word) { return word + 1u; }
void main() {
    uint id = gl_LocalInvocationIndex;  // CHECK-NOT:  OpVariable {{%\w+}} Function
    uint square = id * id;              // CHECK:      [[SQUARE:%\w+]] = OpIMul
    if (false) dst[0] = square;         // CHECK:      DebugValue {{%\w+}} [[SQUARE]]
    dst[id] = next(id);                 // CHECK-NOT:  {{OpBranchConditional|OpFunctionCall}}
}                                       // CHECK:      OpIAdd
