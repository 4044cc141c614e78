// RUN: -O
// EXECUTE
// PROMISES
// TRANSLATE: SPIRV-Cross naga
// No order of the two phis is right, so one value is fixed first.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint src[]; };
layout(binding = 1) buffer Out { uint dst[]; };
void main() {
    uint a = gl_LocalInvocationIndex, b = a + 64u;
    for (uint k = 0u; k < (src[0] & 3u) + 2u; k++) {
        uint next = src[b] & 1023u;
        b = src[a] & 1023u;
        a = next;
    }
    dst[gl_LocalInvocationIndex] = a * 1024u + b;
}
