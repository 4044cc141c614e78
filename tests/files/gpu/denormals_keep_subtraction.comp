// RUN: -O
// ENV: vulkan1.2
// Under DenormPreserve a difference keeps a denormal, and Fract need not.
#version 460
#extension GL_EXT_spirv_intrinsics : require
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4464], 4459, 32);
layout(local_size_x=1) in;
layout(binding=0) buffer B { float x; };
void main(){ float v = x; x = v - floor(v); }
// CHECK: Floor
// CHECK-NEXT: OpFSub
