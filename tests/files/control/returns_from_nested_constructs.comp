// RUN: --merge-return
// EXECUTE
// A return in a switch in two loops has to leave all three.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

uint search(uint word) {
    for (uint row = 0u; row < 3u; row++) {
        for (uint column = 0u; column < 3u; column++) {
            switch (word & 7u) {
            case 0u: return row;
            case 1u: if (column == 1u) return word; break;
            case 2u: word += 3u; continue;
            }
            word >>= 1;
        }
    }
    return 99u;
}
void main() { dst[gl_LocalInvocationIndex] = search(src[gl_LocalInvocationIndex]); }
// CHECK:      OpReturnValue
// CHECK-NEXT: OpFunctionEnd
// CHECK-NOT:  OpReturnValue
