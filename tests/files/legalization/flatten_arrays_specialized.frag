// RUN: --legalize-multidim-array
// ENV: spv1.3
// A length that is a specialization constant can still be specialized.
// CHECK: [[LENGTH:%\w+]] = OpSpecConstantOp %uint IMul %uint_2 %columns
// CHECK: OpTypeArray {{%\w+}} [[LENGTH]]
// CHECK: OpIMul %uint %uint_1 %columns
#version 450
layout(constant_id = 0) const int columns = 3;
layout(binding = 0) uniform sampler2D textures[2][columns];
layout(location = 0) out vec4 color;
void main() { color = texture(textures[1][2], vec2(0.5)); }
