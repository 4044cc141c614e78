// RUN: --legalize-multidim-array
// ENV: spv1.3
// A length that is a specialization constant can still be specialized.
// CHECK: [[LENGTH:%\w+]] = OpSpecConstantOp %uint IMul %uint_2 %rows
// CHECK: OpTypeArray {{%\w+}} [[LENGTH]]
// CHECK: OpAccessChain {{%\w+}} %textures %uint_5
#version 450
layout(constant_id = 0) const int rows = 3;
layout(binding = 0) uniform sampler2D textures[rows][2];
layout(location = 0) out vec4 color;
void main() { color = texture(textures[2][1], vec2(0.5)); }
