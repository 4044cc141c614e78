// RUN: --legalize-hlsl -O
// RUN: -O
// RUN: -Og
// RUN: --merge-return
// ENV: vulkan1.3
// COMPILE: dxc -T ps_6_0
// PROMISES
// The input is valid, so the output is too, with or without legalization.
Texture2D day, night; SamplerState smp;
cbuffer Sky { float sunHeight; };
Texture2D sky() {
    if (sunHeight > 0) return day;
    return night;
}
float4 main(float2 uv : UV) : SV_Target { return sky().Sample(smp, uv); }
