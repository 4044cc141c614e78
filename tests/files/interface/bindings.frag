// RUN: --resolve-binding-conflicts
// RUN(SETS): --switch-descriptorset=1:5
// RUN: --switch-descriptorset=1
// ERROR: takes FROM:TO
// The sampler gives way, and pushes on what follows it until there is a gap. Other sets and unused variables stay.
// CHECK-DAG: OpDecorate %wall Binding 1
// CHECK-DAG: OpDecorate %filtering Binding 2
// CHECK-DAG: OpDecorate %roof Binding 3
// CHECK-DAG: OpDecorate %beyond Binding 7
// CHECK-DAG: OpDecorate %elsewhere Binding 1
// CHECK-DAG: OpDecorate %unused Binding 2
// SETS-DAG:  OpDecorate %elsewhere DescriptorSet 5
// SETS-DAG:  OpDecorate %wall DescriptorSet 0
#version 450
#extension GL_EXT_nonuniform_qualifier : enable
layout(location = 0) flat in int which;
layout(location = 0) out vec4 color;
layout(binding = 1) uniform sampler filtering;
layout(binding = 1) uniform texture2D wall;
layout(binding = 2) uniform sampler2D roof;
layout(binding = 2) uniform sampler2D unused;
layout(binding = 7) uniform sampler2D beyond;
layout(set = 1, binding = 1) uniform sampler2D elsewhere;
void main() {
    color = texture(sampler2D(wall, filtering), vec2(0.5));
    color += texture(roof, color.xy) + texture(beyond, color.xy) + texture(elsewhere, color.xy);
}
