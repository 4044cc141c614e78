#version 450
// RUN: -O
// EXECUTE
// Loops without effects go if they provably end. `<=` and an even step can run for ever.
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    for (uint i = 0u; i < sum; i += 1u) if (i > 9u) break;
    for (uint bits = sum; bits != 0u; bits >>= 1) {}
    for (uint i = 0u; i <= (words[lane] >> 29); i++) {}
    for (uint i = 0u; i != lane * 2u; i += 2u) {}
    results[lane] = sum;
}

// CHECK-COUNT-2: OpLoopMerge
// CHECK-NOT: OpLoopMerge
// CHECK: OpFunctionEnd
