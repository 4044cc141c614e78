#version 450
// RUN: --ssa-rewrite --loop-unroll
// EXECUTE
// Each copy gets a switch for its continue, inside a loop that runs once for the break.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    [[unroll]] for (uint i = 0u; i < 3u; i++) {
        uint word = words[lane * 4u + i];
        if ((word & 1u) == 0u) continue;
        if ((word & 6u) == 0u) break;
        sum = sum * 3u + word;
    }
    results[lane] = sum;
}

// CHECK: OpLoopMerge
// CHECK-COUNT-3: OpSwitch %uint_0
