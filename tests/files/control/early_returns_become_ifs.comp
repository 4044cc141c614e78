// RUN: -O
// EXECUTE
// Once inlined, the one-trip switch around the returns is not needed.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

void store(uint id) {
    if (src[id] % 3u == 0u) return;
    dst[id] = 1u;
    if (src[id] % 3u == 1u) return;
    dst[id + 64u] = 2u;
}
void main() { store(gl_LocalInvocationIndex); }
// CHECK:     OpLabel
// CHECK-NOT: {{OpSwitch|OpLoopMerge|OpFunctionCall}}
// CHECK:     OpReturn
