// RUN: --ssa-rewrite --eliminate-dead-code-aggressive
// EXECUTE
// The binding that only a dead call reads goes with it. A write through a parameter or to a buffer keeps a call.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

uint idle(uint word) { return word * src[1]; }
uint outer(uint word) { return idle(word) + 1u; }
uint bump(inout uint word) { return word++; }
uint write(uint word) { return dst[gl_LocalInvocationIndex] = word; }

void main() {
    uint word = 5u;
    uint unused = outer(src[0]);
    bump(word);
    write(word);
}
// CHECK-NOT: Binding 0
// CHECK: OpFunctionCall %uint %bump
// CHECK: OpFunctionCall %uint %write
// CHECK-NOT: OpIMul
