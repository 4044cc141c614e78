// The phi's other edge cannot run, so its value replaces it. That edge has to go too.
// RUN: --passes=promote,sweep
// EXECUTE
// CHECK-NOT: OpBranchConditional
// CHECK: OpIMul
#version 450
layout(binding = 0) readonly buffer In { uint src[]; };
layout(binding = 1) buffer Out { uint dst[]; };

void main() {
    uint word = 1u;
    if (word == 1u) word = src[0] * 3u;
    dst[0] = word;
}
