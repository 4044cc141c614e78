#version 450
// RUN: --ssa-rewrite --simplify-instructions --eliminate-dead-code-aggressive
// EXECUTE
// The size may change, so the mask stays.
layout(local_size_x = 64, local_size_x_id = 0) in;
layout(binding = 0) buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint i = gl_LocalInvocationIndex;
    // CHECK: OpBitwiseAnd %uint {{%\w+}} %uint_63
    results[i & 63u] = 7u;
}
