// RUN: --convert-to-sampled-image "0:1 0:3"
// RUN(APART): --split-combined-image-sampler
// RUN: --convert-to-sampled-image=0:2
// ERROR: it is a sampler, and no image has that binding
// RUN: --convert-to-sampled-image=0
// ERROR: takes SET:BINDING pairs
// The sampler at the image's binding is merged into it. With another sampler, the image is taken back out.
// CHECK:      [[COMBINED:%\w+]] = OpTypeSampledImage
// CHECK:      [[OWN:%\w+]] = OpLoad [[COMBINED]] %wall
// CHECK-NEXT: OpImageSampleImplicitLod %v4float [[OWN]]
// CHECK:      [[BOTH:%\w+]] = OpLoad [[COMBINED]] %wall
// CHECK-NEXT: OpImage {{%\w+}} [[BOTH]]
// CHECK-NEXT: OpLoad {{%\w+}} %other
// CHECK:      [[STORAGE:%\w+]] = OpLoad {{%\w+}} %target
// CHECK:      OpImageWrite [[STORAGE]]
// APART:      OpLoad {{%\w+}} %wall{{$}}
// APART-NEXT: OpLoad {{%\w+}} %own{{$}}
#version 450
#extension GL_EXT_nonuniform_qualifier : enable
layout(location = 0) flat in int which;
layout(location = 0) out vec4 color;
layout(binding = 1) uniform texture2D wall;
layout(binding = 1) uniform sampler own;
layout(binding = 2) uniform sampler other;
layout(binding = 3, rgba8) uniform image2D target;
void main() {
    color = texture(sampler2D(wall, own), vec2(0.5)) + texture(sampler2D(wall, other), vec2(0.5));
    imageStore(target, ivec2(0), color);
}
