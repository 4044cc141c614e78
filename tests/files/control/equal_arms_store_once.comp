// RUN: -O
// EXECUTE
// Both arms store to the same word, so one store of a select is left.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

void main() {
    uint id = gl_LocalInvocationIndex;
    if (src[id] % 3u == 0u) {
        dst[id] = 7u;
    } else {
        dst[id] = id;
    }
}
// CHECK:      [[PICK:%\w+]] = OpSelect %uint {{%\w+}} %uint_7
// CHECK-NEXT: OpStore {{%\w+}} [[PICK]]
// CHECK-NEXT: OpReturn
