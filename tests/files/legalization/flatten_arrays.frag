// RUN: --legalize-multidim-array
// ENV: spv1.3
// Rows are laid end to end. Arrays that are not descriptors stay.
// CHECK:      %textures = OpVariable %_ptr_UniformConstant__arr_{{\w+}}_uint_6
// CHECK:      [[ROW:%\w+]] = OpIMul %uint {{%\w+}} %uint_3
// CHECK-NEXT: [[FLAT:%\w+]] = OpIAdd %uint [[ROW]] %uint_2
// CHECK-NEXT: OpAccessChain {{%\w+}} %textures [[FLAT]]{{$}}
// CHECK:      OpAccessChain {{%\w+}} %textures %uint_4{{$}}
// CHECK:      OpAccessChain {{%\w+}} %tints %int_0 %int_1 %int_1
#version 450
#extension GL_EXT_nonuniform_qualifier : enable
layout(location = 0) flat in int which;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D textures[2][3];
layout(binding = 1) uniform Tints { vec4 values[2][2]; } tints;
void main() {
    color = texture(textures[which][2], vec2(0.5)) + texture(textures[1][1], vec2(0.5)) * tints.values[1][1];
}
