// RUN: -O
// EXECUTE
// The test guards the index.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

void main() {
    uint id = gl_LocalInvocationIndex, at = src[id], word = 1u;
    if (at < 4096u) word = src[at];  // CHECK: OpBranchConditional
    dst[id] = word;                  // CHECK: OpLoad
}
