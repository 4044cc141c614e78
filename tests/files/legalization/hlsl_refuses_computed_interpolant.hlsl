// RUN: --legalize-hlsl
// ERROR: `twice` is interpolated, but is no input
// ERROR: hlsl_refuses_computed_interpolant.hlsl:9
// ENV: vulkan1.1
// COMPILE: -S frag -g
// INVALID-INPUT
float4 main(float4 tint : TINT) : SV_Target {
    float4 twice = tint * tint;
    return EvaluateAttributeAtCentroid(twice);
}
