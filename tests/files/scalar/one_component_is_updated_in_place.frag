#version 450
// RUN: -O
// Adding -0 leaves the other components as they are.
layout(location = 0) in vec3 position;
layout(location = 0) out vec3 moved;

// CHECK:      [[SHIFT:%\w+]] = OpConstantComposite %v3float %float_n0 %float_0_5 %float_n0
// CHECK:      [[P:%\w+]] = OpExtInst %v3float {{%\w+}} Normalize
// CHECK-NEXT: [[SUM:%\w+]] = OpFAdd %v3float [[P]] [[SHIFT]]
// CHECK-NEXT: OpStore %moved [[SUM]]
void main() {
    vec3 p = normalize(position);
    p.y += 0.5;
    moved = p;
}
