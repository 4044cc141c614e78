#version 450
// RUN: --ssa-rewrite --simplify-instructions --eliminate-dead-code-aggressive
// EXECUTE
// Devices round a half either way.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint i = gl_LocalInvocationIndex;
    float tie = 2.5;
    // CHECK: Round %float_2_5
    results[i] = uint(round(tie));
}
