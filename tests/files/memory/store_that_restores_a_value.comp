// RUN: --passes=forward-memory,forward-memory,promote
// COMPILE: -gVS
// PROMISES
// Once `x = 5u` is gone, the next store leaves memory as it is. It still ends the time in which `x` is 5.
#version 450
layout(local_size_x = 1) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };
void main() {
    uint x = 3u;
    if (src[1] > 7u) dst[0] = x;
    x = 5u;
    x = 3u;
    dst[1] = src[0];
    dst[2] = x;
}
