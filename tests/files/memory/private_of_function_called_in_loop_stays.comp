// RUN: --private-to-local
// EXECUTE
// There is one call, but the variable carries a value from each turn to the next.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

uint state;  // CHECK: %state = OpVariable {{%\w+}} Private
uint next(bool starts) { state = starts ? 1u : state * 5u; return state; }
void main() {
    for (uint n = 0u; n < 3u; n++) dst[gl_LocalInvocationIndex] = next(n == 0u);
}
