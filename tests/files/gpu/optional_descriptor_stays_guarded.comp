// RUN: -O
// ENV: vulkan1.2
// Binding 1 may be left unbound while `hasTint` is 0.
#version 460
layout(local_size_x = 1) in;
layout(push_constant) uniform Flags { uint hasTint; };
layout(binding = 0) buffer Work { float value; };
layout(binding = 1) uniform Optional { float tint; };
void main() {
    float scale = 1.0;
    if (hasTint != 0u)
        scale = tint;
    value *= scale;
}
// CHECK: OpBranchConditional
// CHECK: OpLoad %float
// CHECK: OpPhi
