#version 450
// RUN: --ssa-rewrite --loop-fusion=40
// EXECUTE
// Loops stay apart if their counts differ, if one needs the result of the other, or across a barrier.
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    uint other = 1u;
    for (uint i = 0u; i < 5u; i++) other += words[i];
    for (uint i = 0u; i < 6u; i++) sum ^= words[i];
    for (uint i = 0u; i < 6u; i++) other = other * 3u + sum;
    barrier();
    for (uint i = 0u; i < 6u; i++) results[8u + lane * 8u + i] = i;
    sum += other;
    results[lane] = sum;
}

// CHECK-COUNT-4: OpLoopMerge
// CHECK-NOT: OpLoopMerge
// CHECK: OpFunctionEnd
