// RUN: --convert-to-sampled-image=0:0
// The weights must come straight from a load, so they keep their type.
#version 450
#extension GL_QCOM_image_processing : require
layout(binding = 0) uniform texture2DArray weights;  // CHECK-NOT: OpImage %
layout(binding = 1) uniform sampler filtering;       // CHECK:     OpImageSampleWeightedQCOM
layout(binding = 2) uniform texture2D picture;
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 colour;

void main() {
    colour = textureWeightedQCOM(sampler2D(picture, filtering), place, sampler2DArray(weights, filtering));
}
