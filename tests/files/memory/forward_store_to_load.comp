// RUN: --ssa-rewrite --redundancy-elimination --passes=forward-memory
// EXECUTE
// The first store is overwritten, the load is known, and storing what was loaded changes nothing.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

void main() {
    uint id = gl_LocalInvocationIndex;  // CHECK:     OpLabel
    dst[id] = 1u;              // CHECK-NOT: %uint_1{{$}}
    dst[id] = src[id];         // CHECK:     OpStore {{%[0-9]+}} [[WORD:%[0-9]+]]
    dst[id + 64u] = 7u;        // CHECK:     OpStore {{%\w+}} %uint_7
    dst[id] = dst[id];         // CHECK-NOT: OpLoad
    dst[id + 128u] = dst[id];  // CHECK: OpStore {{%\w+}} [[WORD]]
}
