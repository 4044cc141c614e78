#version 450
// RUN: --ssa-rewrite --simplify-instructions --eliminate-dead-code-aggressive
// EXECUTE
// Integer instructions take and give either signedness.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint i = gl_LocalInvocationIndex;
    // CHECK:      [[I:%\w+]] = OpLoad %uint %gl_LocalInvocationIndex
    // CHECK-NEXT: OpIMul %uint [[I]] %int_n3
    uint product = uint(int(i) * -3);
    results[i] = product;
}
