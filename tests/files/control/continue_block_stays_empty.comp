// The loop's values reach its header through locals, and not through phis in the continue block.
// COMPILE: -gVS
// RUN: -O
// EXECUTE
// PROMISES
// CHECK-NOT: OpPhi
// CHECK: OpLoopMerge
// CHECK-NOT: OpPhi
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint src[]; };
layout(binding = 1) buffer Out { uint dst[]; };

void main() {
    uint id = gl_LocalInvocationIndex;
    uint low = src[id] % 64u + 1u;
    uint high = 64u;
    for (;;) {
        if (low > high) {
            dst[id + 64u] = low;
            uint old = low;
            low = high;
            high = old;
            continue;
        }
        if (low == high) break;
        high -= low;
    }
    dst[id] = low;
}
