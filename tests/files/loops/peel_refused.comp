#version 450
// RUN: --ssa-rewrite --loop-peeling
// EXECUTE
// No iteration is known at which a comparison with another variable changes.
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    for (uint i = 0u; i < 10u; i++)
        if (i < lane) sum *= words[i];
    results[lane] = sum;
}

// CHECK: OpLoopMerge
// CHECK-NOT: OpLoopMerge
// CHECK: OpFunctionEnd
