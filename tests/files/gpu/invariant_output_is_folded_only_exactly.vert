// RUN: -O
// Another shader may leave the sine to the device, but a product comes to the same bits either way.
#version 460
layout(location = 0) in vec4 p;
invariant gl_Position;
void main() {
    float half_turn = 0.25;
    // CHECK: Sin %float_0_5
    gl_Position = p * sin(half_turn * 2.0);
}
