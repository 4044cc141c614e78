// RUN: -O
// RUN: -Og
// EXECUTE
// PROMISES
// TRANSLATE: naga SPIRV-Cross
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint src[]; };
layout(binding = 1) buffer Out { uint dst[]; };
uint classify(uint x) {
    for (uint k = 0u; k < (x & 7u) + 2u; k++) {
        switch ((x >> k) & 3u) {
        case 0u: return k + 100u;
        case 2u: x += 5u; break;
        default: x ^= k; break;
        }
        x *= 3u;
    }
    return x & 63u;
}
void main() { dst[gl_GlobalInvocationID.x] = classify(src[gl_GlobalInvocationID.x]) + 1u; }
