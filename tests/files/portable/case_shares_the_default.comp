// RUN: -O
// EXECUTE
// PROMISES
// TRANSLATE: naga
// The first case comes to lead where the default does.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint src[]; };
layout(binding = 1) buffer Out { uint dst[]; };
void main() {
    uint x = src[gl_LocalInvocationIndex], idle;
    switch (x & 3u) {
    case 0u: idle = x; break;
    case 1u: dst[gl_LocalInvocationIndex] = x; break;
    case 2u: dst[gl_LocalInvocationIndex + 64u] = x; break;
    }
}
