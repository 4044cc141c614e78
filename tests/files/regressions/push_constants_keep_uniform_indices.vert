// RUN: -O
// An array of push constants takes only dynamically uniform indices, so its copy has to stay.
// CHECK: %copy = OpVariable
// CHECK: OpAccessChain %_ptr_Function_v4float %copy
#version 450
layout(push_constant) uniform Constants { vec4 corners[4]; };

void main() {
    vec4 copy[4] = corners;
    gl_Position = copy[gl_VertexIndex];
}
