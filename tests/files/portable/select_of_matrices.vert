// RUN: -O
// TRANSLATE: naga
// PROMISES
// CHECK: OpPhi %mat4v4float
#version 450
layout(binding = 0) uniform Eyes { mat4 left; mat4 right; };
layout(location = 0) in vec4 position;
void main() {
    mat4 view = left;
    if (position.w > 0.5)
        view = right;
    gl_Position = view * position;
}
