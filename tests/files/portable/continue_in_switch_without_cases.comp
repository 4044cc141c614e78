// RUN: -Og
// RUN: -O
// EXECUTE
// TRANSLATE: naga SPIRV-Cross
// The switch loses its cases, but the break still needs it.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint src[]; };
layout(binding = 1) buffer Out { uint dst[]; };

void main() {
    uint mode = 2u, total = 1u;
    for (uint n = 0u; n < 50u; n++) {
        uint word = src[gl_LocalInvocationIndex + n];
        switch (mode) {
        case 2u:
            if ((word & 1u) == 0u) break;
            if ((word & 2u) == 0u) continue;
            total *= 3u;
        }
        total += word;
    }
    dst[gl_LocalInvocationIndex] = total;
}
// CHECK: OpLoopMerge
