// RUN: --legalize-hlsl -O
// ENV: vulkan1.1
// INVALID-INPUT
// COMPILE: dxc -T ps_6_0
// PROMISES
// CHECK-COUNT-5: ConstOffset
Texture2D frame; SamplerState smp;
float4 main(float2 uv : UV) : SV_Target {
    float4 sum = 0;
    for (int x = -2; x <= 2; x++)
        sum += frame.Sample(smp, uv, int2(x, 1));
    return sum / 5;
}
