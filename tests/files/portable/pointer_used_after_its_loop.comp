// RUN: -O
// EXECUTE
// PROMISES
// TRANSLATE: naga SPIRV-Cross
// The pointer that the loop computes would serve the last store too.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint src[]; };
layout(binding = 1) buffer Out { uint dst[]; };
void main() {
    uint at = gl_LocalInvocationIndex;
    while (true) {
        at += 64u;
        dst[at] += at;
        if (at > 1000u || (src[at] & 3u) == 0u)
            break;
    }
    dst[at] *= 3u;
}
