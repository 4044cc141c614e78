#version 450
// RUN: -O
// RUN: --ssa-rewrite --loop-invariant-code-motion
// EXECUTE
// An `else` that leaves the loop guards the division in the arm before it.
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    do {
        if (lane != 0u) {
            sum = sum / 2u + 1000u / lane;
            if (sum == 7u) results[8] = 1u;
        } else {
            results[9] = sum;
            break;
        }
    } while (sum > 3000u);
    do {
        if (lane != 1u) {
            sum = sum / 2u + 500u % (lane - 1u);
            if (sum == 7u) results[10] = 1u;
        } else {
            return;
        }
    } while (sum > 2000u);
    results[lane] = sum;
}

// CHECK: OpLoopMerge
// CHECK: OpUDiv %uint %uint_1000
// CHECK: OpLoopMerge
// CHECK: OpUMod %uint %uint_500
