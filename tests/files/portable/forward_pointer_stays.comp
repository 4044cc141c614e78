// RUN: -O
// ENV: vulkan1.2
// CHECK-COUNT-2: OpTypeForwardPointer
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_16bit_storage : require
layout(local_size_x=1) in;
layout(buffer_reference) buffer Words { uint w[]; };
layout(buffer_reference) buffer Halves { uint16_t h[]; };
layout(push_constant) uniform P { Words p; };
void main() { p.w[0] = uint(Halves(p).h[3]); }
