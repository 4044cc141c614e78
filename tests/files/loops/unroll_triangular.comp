#version 450
// RUN: --ssa-rewrite --loop-unroll
// EXECUTE
// The inner bound becomes a constant once the outer loop is unrolled.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint sum = words[lane];
    [[unroll]] for (int i = 0; i < 4; i++)
        [[unroll]] for (int j = 0; j < i; j++) sum = sum * 3u + words[i * 4 + j];
    results[lane] = sum;
}

// CHECK-COUNT-6: OpIMul %uint
// CHECK-NOT: OpIMul %uint
// CHECK: OpFunctionEnd
