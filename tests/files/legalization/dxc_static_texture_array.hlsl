// RUN: --legalize-hlsl -O
// ENV: vulkan1.1
// INVALID-INPUT
// COMPILE: dxc -T ps_6_0
// PROMISES
// CHECK-NOT: OpSwitch
// CHECK: OpAccessChain {{%\w+}} %layers {{%[0-9]+}}
Texture2D layers[4]; SamplerState smp;
cbuffer Tile { uint ground; };
static Texture2D grounds[4];
float4 main(float2 uv : UV) : SV_Target {
    grounds = layers;
    return grounds[ground & 3].Sample(smp, uv);
}
