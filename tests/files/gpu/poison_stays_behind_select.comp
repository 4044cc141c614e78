// RUN: -O
// ENV: vulkan1.2
// A shift by 32 or more is poison, which a LogicalAnd would pass on to the branch.
#version 460
layout(local_size_x = 1) in;
layout(binding = 0) buffer Work { uint bit; uint mask; uint hits; };
void main() {
    uint n = bit, m = mask;
    if (n < 32u && (m >> n) != 0u)
        atomicAdd(hits, 1u);
}
// CHECK: OpShiftRightLogical
// CHECK-NEXT: OpINotEqual
// CHECK-NEXT: OpSelect %bool
// CHECK: OpBranchConditional
