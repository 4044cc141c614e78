#version 450
// RUN: -O
// EXECUTE
// The same work on each component becomes vector work, and tests on each become one.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint i = gl_LocalInvocationIndex;
    // CHECK:      [[V:%\w+]] = OpExtInst %v2float {{%\w+}} UnpackUnorm2x16
    // CHECK-NEXT: [[SCALED:%\w+]] = OpFMul %v2float [[V]]
    // CHECK-NEXT: PackHalf2x16 [[SCALED]]
    vec2 v = unpackUnorm2x16(words[i]);
    uint scaled = packHalf2x16(vec2(v.x * 3.0, v.y * 5.0));
    // CHECK-NEXT: [[LOW:%\w+]] = OpFOrdLessThan %v2bool [[V]]
    // CHECK-NEXT: OpAny %bool [[LOW]]
    bool left = v.x < 0.25, below = v.y < 0.5;
    bool outside = left || below;
    results[i] = outside ? scaled : 1u;
}
