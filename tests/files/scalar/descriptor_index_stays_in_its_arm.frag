#version 450
// RUN: -O
// The index is uniform in each arm, but not before the branch.
layout(binding = 0) uniform sampler2D images[2];
layout(binding = 1) uniform Tint { vec4 color; } tints[2];
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 result;

// CHECK:      OpSelect
// CHECK-NEXT: OpSelectionMerge
// CHECK:      OpAccessChain {{%\w+}} %images
// CHECK:      OpAccessChain {{%\w+}} %tints
// CHECK:      OpLabel
// CHECK-NEXT: OpAccessChain {{%\w+}} %images
// CHECK:      OpAccessChain {{%\w+}} %tints
void main() {
    int side = place.x < 0.0 ? 0 : 1;
    if (place.x < 0.0) {
        result = textureLod(images[side], place, 0.0) + tints[side].color;
    } else {
        result = textureLod(images[side], -place, 1.0) * tints[side].color;
    }
}
