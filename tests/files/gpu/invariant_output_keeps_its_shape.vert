// RUN: -O
// Whether scalars become vector work depends on their other uses, which another shader may not share.
#version 460
layout(location = 0) in vec4 p;
layout(location = 1) in vec4 q;
invariant gl_Position;
void main() {
    // CHECK-COUNT-2: OpFMul %float
    // CHECK: OpFAdd %float
    vec2 scaled = vec2(p.x * q.x, p.y * q.y) / q.zw;
    vec2 moved = p.zw * q.zw;
    moved.y += 0.5;
    gl_Position = vec4(scaled, moved / q.xy);
}
