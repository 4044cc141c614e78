// RUN: -O
// The second assignment to `pair` is erased while a late constant index still keeps the array whole.
// COMPILE: -gVS
// PROMISES
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint src[]; };
layout(binding = 1) buffer Output { uint dst[]; };

void main() {
    uint pair[2];
    pair[1] = 9u;
    dst[0] = pair[pair[1] % 2u];
    pair = uint[2](src[0], 4u);
    dst[1] = src[1];
    pair = uint[2](3u, 7u);
    dst[2] = pair[0];
}
