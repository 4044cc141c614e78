#version 450
// RUN: -O
// RUN(SIZE): -Os
// EXECUTE
// -O unrolls to free the array, and -Os keeps the smaller loops.
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    uint values[8];
    for (uint i = 0u; i < 8u; i++) values[i] = (words[lane + i] * 7u ^ sum) * sum + 3u;
    for (uint i = 0u; i < 8u; i++) sum = (sum * 3u ^ sum >> 5) + values[7u - i];
    results[lane] = sum;
}

// CHECK: OpLabel
// CHECK-NOT: OpVariable
// CHECK-NOT: OpLoopMerge
// CHECK: OpFunctionEnd
// SIZE-COUNT-2: OpLoopMerge
// SIZE-NOT: OpLoopMerge
// SIZE: OpFunctionEnd
