// RUN: -O
// RenderDoc 1.24 computes the opposite of OpFUnordLessThanEqual, so the negation stays an instruction of its own.
#version 450
layout(location = 0) in vec2 pair;
layout(location = 1) flat in int count;
layout(location = 0) out float color;

void main() {
    bool wanted = count > 3;
    color = !(pair.x < pair.y) && wanted ? pair.x : 2.0;
}
// CHECK:      [[LESS:%\w+]] = OpFOrdLessThan
// CHECK-NEXT: OpLogicalNot %bool [[LESS]]
