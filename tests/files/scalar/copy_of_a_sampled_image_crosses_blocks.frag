#version 450
// RUN: -O
// RUN: --simplify-instructions
// RUN: --redundancy-elimination
// nonuniformEXT makes a copy, which may be used after the branch. The OpSampledImage itself may not.
#extension GL_EXT_nonuniform_qualifier : enable
layout(binding = 0) uniform texture2D images[];
layout(binding = 1) uniform sampler filtering;
layout(binding = 2) buffer Counter { uint count; };
layout(location = 0) in vec2 place;
layout(location = 1) flat in int index;
layout(location = 0) out vec4 result;

// CHECK:      OpAtomicIAdd
// CHECK:      [[BOTH:%\w+]] = OpSampledImage
// CHECK-NEXT: OpImageSampleImplicitLod %v4float [[BOTH]]
void main() {
    result = texture(
        nonuniformEXT(sampler2D(images[index], filtering)), place.x < 0.0 ? place * float(atomicAdd(count, 1u)) : place);
}
