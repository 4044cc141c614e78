#version 450
// RUN: --ssa-rewrite --loop-invariant-code-motion
// EXECUTE
// A load leaves a loop that is sure to run it, unless the loop writes its memory or waits at a barrier.
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };
shared uint common_word;

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    for (uint i = 0u; i < 3u; i++) results[8u + lane] += words[lane + 4u];
    common_word = 1u;
    for (uint i = 0u; i < 3u; i++) {
        barrier();
        sum += common_word;
    }
    results[lane] = sum;
}

// CHECK: OpLoad %uint %gl_LocalInvocationIndex
// CHECK-COUNT-2: OpLoad
// CHECK: OpLoopMerge
// CHECK: OpLoad
// CHECK: OpLoopMerge
// CHECK: OpLoad %uint %common_word
