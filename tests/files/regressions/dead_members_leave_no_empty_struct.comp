// RUN: --eliminate-dead-members
// EXECUTE
// lavapipe refuses a module that constructs an empty struct, so one member stays though none is read.
// COMPILE: -gVS
// PROMISES
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint src[]; };
layout(binding = 1) buffer Output { uint dst[]; };

struct Unread { uint first; uint second; };
struct Pair { Unread unread; uint word; };

uint word_of(Pair pair) {
    pair.unread = Unread(src[1], src[2]);
    return pair.word;
}

void main() {
    dst[gl_LocalInvocationIndex] = word_of(Pair(Unread(src[3], 1u), src[0]));
}
