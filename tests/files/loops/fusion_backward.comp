#version 450
// RUN: --ssa-rewrite --loop-fusion=40
// EXECUTE
// The second loop reads what a later iteration of the first writes.
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    uint values[8] = uint[](1u, 2u, 3u, 4u, 5u, 6u, 7u, 8u);
    for (int i = 1; i < 7; i++) values[i] = words[i];
    for (int i = 1; i < 7; i++) sum = sum * 3u + values[i + 1];
    results[lane] = sum;
}

// CHECK-COUNT-2: OpLoopMerge
// CHECK-NOT: OpLoopMerge
// CHECK: OpFunctionEnd
