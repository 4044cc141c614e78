#version 450
// RUN: --ssa-rewrite --loop-unroll
// EXECUTE
// Counters without a closed form are stepped, and the test may stand anywhere.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    [[unroll]] for (float x = 0.0; x < 1.0; x += 0.25) sum = sum * 3u + uint(x * 8.0);
    uint stride = 16u;
    [[unroll]] do { sum ^= words[stride]; stride >>= 1; } while (stride > 0u);
    [[unroll]] while (true) {
        if (stride == 3u) { sum += 5u; break; }
        sum *= words[stride++];
    }
    results[lane] = sum;
}

// CHECK: OpLabel
// CHECK-NOT: OpLoopMerge
// CHECK: OpFunctionEnd
