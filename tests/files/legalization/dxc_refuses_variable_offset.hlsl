// RUN: --legalize-hlsl -O
// ERROR: `day` is read at a texel offset that is not a constant
// ERROR: dxc_refuses_variable_offset.hlsl:12
// RUN: --legalize-hlsl --allow-offset-texture-operand
// VALIDATE: --allow-offset-texture-operand
// ENV: vulkan1.1
// COMPILE: dxc -T ps_6_0 -fspv-debug=vulkan
// CHECK: OpImageSampleImplicitLod {{.*}} Offset
Texture2D day, night;
SamplerState smooth;
float4 main(float2 uv : UV, nointerpolation int2 shift : SHIFT) : SV_Target {
    return day.Sample(smooth, uv, shift);
}
