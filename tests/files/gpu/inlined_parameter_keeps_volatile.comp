// RUN: -O
// ENV: vulkan1.2
// The parameter demands more than its argument, and both reads have to stay.
#version 460
layout(local_size_x = 64) in;
#extension GL_EXT_shader_image_load_formatted : require
layout(binding = 0) uniform uimage2D flags;
layout(binding = 1) buffer Work { uint result; };
uint second(volatile uimage2D watched) {
    imageLoad(watched, ivec2(0));
    return imageLoad(watched, ivec2(0)).x;
}
// CHECK: OpDecorate %flags Volatile
// CHECK-COUNT-2: OpImageRead
void main() { result = second(flags); }
