// RUN: -O
// ENV: vulkan1.2
// Under SignedZeroInfNanPreserve a difference and a dot product must heed infinities, and Length need not.
#version 460
#extension GL_EXT_spirv_intrinsics : require
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);
layout(local_size_x = 1) in;
layout(binding = 0) buffer B { vec4 a; float size; };
// CHECK: OpDot
// CHECK-NEXT: Sqrt
void main() { vec4 v = a; size = sqrt(dot(v, v)); }
