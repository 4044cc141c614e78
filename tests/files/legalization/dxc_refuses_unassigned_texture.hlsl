// RUN: --legalize-hlsl
// ERROR: `sky` is used, but no resource is assigned to it
// ERROR: dxc_refuses_unassigned_texture.hlsl:9
// ENV: vulkan1.1
// COMPILE: dxc -T ps_6_0 -fspv-debug=vulkan
SamplerState smooth;
float4 main(float2 uv : UV) : SV_Target {
    Texture2D sky;
    return sky.Sample(smooth, uv);
}
