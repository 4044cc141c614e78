// RUN: --legalize-hlsl
// ENV: vulkan1.1
// COMPILE: -S frag
// INVALID-INPUT
// A copy of an array of resources is indexed at run time, so the original is.
// CHECK: [[INDEX:%\w+]] = OpLoad %int %which
// CHECK: OpAccessChain {{%\w+}} %layers [[INDEX]]
[[vk::binding(0)]] Texture2D layers[4];
[[vk::binding(1)]] SamplerState filtering;
float4 inner(Texture2D images[4], int index) { return images[index].Sample(filtering, float2(0.5, 0.5)); }
float4 outer(Texture2D images[4], int index) { return inner(images, index); }
float4 main(nointerpolation int which : INDEX) : SV_Target { return outer(layers, which); }
