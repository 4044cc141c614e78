// RUN: -O --keep-function=scale
// RUN: -O --keep-function=scal
// ERROR: Did you mean scale?
// EXECUTE
// The kept function is called and unoptimized. The other one is inlined.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

uint scale(uint word) { uint factor = 1u; return word * factor; }
uint next(uint word) { return word + 1u; }
void main() { dst[gl_LocalInvocationIndex] = scale(next(src[gl_LocalInvocationIndex])); }
// CHECK:      OpIAdd
// CHECK:      OpFunctionCall %uint %scale
// CHECK:      OpStore %factor %uint_1
// CHECK:      OpIMul
