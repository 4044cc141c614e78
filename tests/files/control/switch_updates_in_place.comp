// Two of the cases change `state`, one of them by falling through. The others get no copy of it.
// COMPILE: -gVS
// RUN: -O
// EXECUTE
// TRANSLATE: SPIRV-Cross
// PROMISES
// CHECK: OpStore [[STATE:%\w+]]
// CHECK: OpSwitch {{%\w+ %\w+ 0 %\w+ 1 %\w+ 2 %\w+ 3 %\w+ 4 %\w+$}}
// CHECK: OpLoad %uint [[STATE]]{{ |$}}
// CHECK-COUNT-2: OpStore [[STATE]]{{ |$}}
// CHECK-NOT: OpStore [[STATE]]{{ |$}}
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint src[]; };
layout(binding = 1) buffer Out { uint dst[]; };

void main() {
    uint id = gl_LocalInvocationIndex;
    uint state = src[id + 64u];
    switch (src[id] % 6u) {
    case 0u: state *= 3u;
    case 1u: state += 5u; break;
    case 2u: dst[id + 64u] = state; break;
    case 3u: dst[id + 128u] = 7u; break;
    case 4u: state ^= id; break;
    case 9u: state = 0u; break;
    default: dst[id + 192u] = 8u;
    }
    dst[id] = state;
}
