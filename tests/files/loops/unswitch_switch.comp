#version 450
// RUN: --ssa-rewrite --loop-unswitch
// EXECUTE
// A switch on a uniform value gets a loop for each target.
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    uint mode = words[9] & 3u;
    for (uint i = 0u; i < 5u; i++) {
        switch (mode) {
            case 0u:
            case 2u: sum ^= words[i]; break;
            case 1u: sum *= 3u;
            default: sum += i;
        }
    }
    results[lane] = sum;
}

// CHECK: OpSwitch
// CHECK-COUNT-3: OpLoopMerge
// CHECK-NOT: OpLoopMerge
// CHECK: OpFunctionEnd
