// RUN: --ssa-rewrite
// EXECUTE
// The access never runs, but a negative constant index would make the module invalid.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };
shared uint table[4];

void main() {
    int previous = -1;
    if (previous >= 0) table[previous] = 1u;
    dst[gl_LocalInvocationIndex] = src[0];
}
// CHECK: OpAccessChain %_ptr_Workgroup_uint %table %uint_4294967295
