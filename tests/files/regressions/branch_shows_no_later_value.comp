// RUN: -O
// The last `i += 2u` is left in an empty block. When that goes, the stop on `continue` must still show 2.
// COMPILE: -gVS
// PROMISES
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint src[]; };
layout(binding = 1) buffer Output { uint dst[]; };

void fill(uint id) {
    for (uint i = 0u; i < 4u; i += 2u) {
        uint weights[4] = uint[4](i, i, i, i);
        weights[i] *= 7u;
        if (id < 2u) {
            if (src[0] == 0u)
                return;
            continue;
        }
        dst[id] += weights[0] + weights[2];
    }
}

void main() {
    fill(gl_LocalInvocationIndex);
    dst[4] = 1u;
}
