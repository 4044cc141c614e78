// RUN(KEPT): -O
// RUN: -O --strip-source
// COMPILE: -gVS
// The file's name and the lines stay.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

void main() { dst[gl_LocalInvocationIndex] = 0xC0FFEEu; }
// KEPT:      0xC0FFEEu
// CHECK:     OpString "strip_source_keeps_lines.comp"
// CHECK-NOT: 0xC0FFEEu
// CHECK:     DebugSource {{%\w+$}}
// CHECK:     DebugLine
