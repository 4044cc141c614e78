// RUN: --replace-desc-array-access-using-var-index
// RUN: --descriptor-scalar-replacement
// An array without a length has no list of cases or bindings.
// CHECK:      [[INDEX:%\w+]] = OpLoad %int %which
// CHECK-NEXT: OpAccessChain {{%\w+}} %textures [[INDEX]]
#version 450
#extension GL_EXT_nonuniform_qualifier : enable
layout(location = 0) flat in int which;
layout(location = 0) out vec4 color;
layout(binding = 2) uniform sampler2D textures[];
void main() { color = texture(textures[which], vec2(0.5)); }
