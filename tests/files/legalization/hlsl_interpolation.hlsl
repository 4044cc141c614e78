// RUN: --legalize-hlsl
// ENV: vulkan1.1
// COMPILE: -S frag
// INVALID-INPUT
// The inputs reach EvaluateAttribute through a struct and a call.
// CHECK: InterpolateAtCentroid %given_color
// CHECK: InterpolateAtSample %given_place
struct Varyings { float4 color : COLOR; float2 place : TEXCOORD; };
float2 second_sample(float2 value) { return EvaluateAttributeAtSample(value, 1); }
float4 main(Varyings given) : SV_Target {
    return float4(EvaluateAttributeAtCentroid(given.color.zy), second_sample(given.place));
}
