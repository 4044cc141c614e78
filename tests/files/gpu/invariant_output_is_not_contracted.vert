// RUN: -O
// ENV: vulkan1.2
// Another shader may use `squared` too, and has to come to the same position.
#version 460
layout(location = 0) in vec3 p;
layout(location = 0) out float falloff;
invariant gl_Position;
void main() {
    float squared = dot(p, p);
    gl_Position = vec4(p / sqrt(squared), 1.0);
#ifdef SHADED
    falloff = squared;
#endif
}
// CHECK: OpDot
// CHECK-NEXT: Sqrt
