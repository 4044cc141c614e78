// RUN: -O
// SPIRV-Cross would step the counter first, and then read the wrong lamp.
// CHECK: OpPhi %v4float
// CHECK-NEXT: OpPhi %int
#version 450
layout(binding = 0) uniform Lamps { vec4 colour[32]; int count; } lamps;
layout(location = 0) in vec4 albedo;
layout(location = 0) out vec4 result;
void main() {
    vec4 sum = vec4(0.0);
    for (int i = 0; i < lamps.count; i++)
        sum += lamps.colour[i] * albedo;
    result = sum;
}
