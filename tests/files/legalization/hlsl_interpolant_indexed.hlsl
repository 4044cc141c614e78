// RUN: --legalize-hlsl -O
// ENV: vulkan1.1
// INVALID-INPUT
// COMPILE: -S frag
// CHECK-DAG: InterpolateAtCentroid %p_tints_0_
// CHECK-DAG: InterpolateAtCentroid %p_tints_1_
// CHECK-DAG: InterpolateAtCentroid %p_tints_2_
struct Pixel { float4 tints[3] : TINT; };
cbuffer Choice { uint set; };
float4 main(Pixel p) : SV_Target { return EvaluateAttributeAtCentroid(p.tints[set % 3]); }
