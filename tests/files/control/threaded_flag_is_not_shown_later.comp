#version 450
// RUN: -O
// COMPILE: -gVS
// PROMISES
// Inside the arm that sets it, the flag is true. A copy that is made after both `if`s must not show that.
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint src[]; };
layout(binding = 1) buffer Output { uint dst[]; };

bool claim(uint id) {
    if (src[id] % 2u == 0u) return false;
    dst[id + 64u] = id;
    return true;
}

void main() {
    uint id = gl_LocalInvocationIndex;
    bool claimed = claim(id);
    if (claimed) dst[id] = 1u;
    bool copy = claimed;
    dst[id + 8u] = 2u;
    dst[id + 16u] = 3u;
}
