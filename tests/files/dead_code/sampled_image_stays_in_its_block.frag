// RUN: -O
// The arm needs an OpSampledImage of its own.
#version 450
layout(binding = 0) uniform texture2D image;
layout(binding = 1) uniform sampler filtering;
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 color;
void main() {
    color = texture(sampler2D(image, filtering), place);              // CHECK: OpSampledImage
    if (color.a > 0.5) {                                              // CHECK: OpLabel
        color = textureLod(sampler2D(image, filtering), place, 2.0);  // CHECK: OpSampledImage
    }
}
