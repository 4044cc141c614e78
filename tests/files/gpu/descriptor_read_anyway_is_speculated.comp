// RUN: -O
// ENV: vulkan1.2
// The block is certainly bound, since the condition reads it. Its array may end early.
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) buffer Work { float value; };
layout(binding = 1) uniform Look { uint hasTint; float tint; vec4 more[8]; };
void main() {
    uint flags = hasTint;
    float scale = 1.0;
    // CHECK: OpSelect %float
    if (flags != 0u) scale = tint;
    // CHECK: OpBranchConditional
    // CHECK: OpLoad %float
    // CHECK: OpPhi
    if (flags > 7u) scale = more[7].x;
    value = scale;
}
