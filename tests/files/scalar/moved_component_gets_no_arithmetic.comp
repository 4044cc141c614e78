#version 450
// RUN: -O
// A particle's w may hold packed bits, which adding -0 or multiplying by 1 could flush as a denormal.
layout(binding = 0) buffer Particles { vec4 falling; vec4 stretched; };

// CHECK:      OpFSub %float
// CHECK-NEXT: OpCompositeInsert
// CHECK:      OpFMul %float
// CHECK:      OpCompositeConstruct %v4float
void main() {
    vec4 p = falling;
    p.y -= 0.5;
    falling = p;
    vec4 q = stretched;
    stretched = vec4(q.x * 2.0, q.y, q.z * 5.0, q.w);
}
