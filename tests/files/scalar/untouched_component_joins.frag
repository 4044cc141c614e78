#version 450
// RUN: -O
// A component without the operation gets one that does nothing.
layout(location = 0) in vec3 position;
layout(location = 0) out vec3 scaled;

// CHECK:      [[SCALE:%\w+]] = OpConstantComposite %v3float %float_2 %float_1 %float_3
// CHECK:      [[PRODUCT:%\w+]] = OpFMul %v3float {{%\w+}} [[SCALE]]
// CHECK-NEXT: Normalize [[PRODUCT]]
void main() {
    vec3 p = position;
    scaled = normalize(vec3(p.x * 2.0, p.y, p.z * 3.0));
}
