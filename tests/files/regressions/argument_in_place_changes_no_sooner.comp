// RUN: -O
// `words` is changed in place. With a line for each instruction, none before the copy back may show the new value.
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint src[]; };
layout(binding = 1) buffer Output { uint dst[]; };

uint change(inout uint words[4]) {
    words[3] = 7u;
    return 2u;
}

void main() {
    uint words[4] = uint[4](src[0], src[1], src[2], src[3]);
    uint index = change(words);
    dst[0] = words[index] + words[3];  // CHECK: OpIAdd %uint {{%\w+}} %uint_7
}
