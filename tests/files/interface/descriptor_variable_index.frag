// RUN: --descriptor-scalar-replacement
// ERROR: cannot split `textures` at set 0, binding 2: its index is not a constant
// RUN: --replace-desc-array-access-using-var-index
// RUN(SPLIT): --replace-desc-array-access-using-var-index --descriptor-scalar-replacement
// A variable index becomes a switch, after which the array can be split.
// CHECK:      OpSwitch {{%\w+}} [[DEFAULT:%\w+]] 0 [[FIRST:%\w+]] 1 [[SECOND:%\w+]]
// CHECK:      [[FIRST]] = OpLabel
// CHECK-NEXT: OpAccessChain {{%\w+}} %textures %int_0
// CHECK-NEXT: OpLoad
// CHECK-NEXT: [[A:%\w+]] = OpImageSampleImplicitLod
// CHECK:      [[SECOND]] = OpLabel
// CHECK-NEXT: OpAccessChain {{%\w+}} %textures %int_1
// CHECK-NEXT: OpLoad
// CHECK-NEXT: [[B:%\w+]] = OpImageSampleImplicitLod
// CHECK:      OpPhi %v4float {{%\w+}} [[DEFAULT]] [[A]] [[FIRST]] [[B]] [[SECOND]]
// SPLIT:      OpDecorate %textures_1_ Binding 3
#version 450
#extension GL_EXT_nonuniform_qualifier : enable
layout(location = 0) flat in int which;
layout(location = 0) out vec4 color;
layout(binding = 2) uniform sampler2D textures[2];
void main() { color = texture(textures[nonuniformEXT(which)], vec2(0.5)); }
