// All lanes agree on the first condition, so only one arm's work is done. On the second they do not.
// RUN: -O
// EXECUTE
// CHECK: OpBranchConditional
// CHECK: OpIMul %uint {{%\w+}} %uint_77
// CHECK: OpPhi
// CHECK-NOT: OpBranch
// CHECK: OpSelect
#version 450
layout(local_size_x = 64) in;
layout(binding = 1) buffer Out { uint dst[]; };

void main() {
    uint word = gl_LocalInvocationIndex;
    if (gl_WorkGroupID.x == 0u) word *= 77u;
    if (word > 900u) word *= 5u;
    dst[gl_LocalInvocationIndex] = word;
}
