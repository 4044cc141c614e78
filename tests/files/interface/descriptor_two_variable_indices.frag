// RUN: --replace-desc-array-access-using-var-index
// COMPILE: -gV
// An image and a sampler that both vary give a case for each pair. A store needs no phi.
// CHECK-COUNT-4: OpImageSampleImplicitLod
// CHECK-COUNT-2: OpImageWrite
// CHECK-NOT:     OpPhi
#version 450
#extension GL_EXT_nonuniform_qualifier : enable
layout(location = 0) flat in int which;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform texture2D textures[2];
layout(binding = 1) uniform sampler filters[2];
layout(binding = 2, rgba8) uniform image2D targets[2];
void main() {
    color = texture(sampler2D(textures[which], filters[1 - which]), vec2(0.5));
    imageStore(targets[which], ivec2(0), color);
}
