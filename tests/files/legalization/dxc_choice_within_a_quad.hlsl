// RUN: --legalize-hlsl -O
// ENV: vulkan1.1
// INVALID-INPUT
// COMPILE: dxc -T ps_6_0
// PROMISES
// Lanes of one quad may choose differently, and a derivative needs them all. So each branch is taken by whole quads.
// CHECK: OpDPdyFine
// CHECK: OpBranchConditional
// CHECK: OpImageSampleImplicitLod
Texture2D day, night, dusk;
SamplerState smooth;
float4 main(float2 uv : UV) : SV_Target {
    Texture2D sky = day;
    if (uv.x > 0.5)
        sky = night;
    if (uv.y > 0.5)
        sky = dusk;
    return sky.Sample(smooth, uv);
}
