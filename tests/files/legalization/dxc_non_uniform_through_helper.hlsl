// RUN: --legalize-hlsl -O
// ENV: vulkan1.1
// COMPILE: dxc -T ps_6_0
// CHECK: OpCapability SampledImageArrayNonUniformIndexing
// CHECK-COUNT-3: NonUniform{{$}}
// CHECK: OpDecorate [[SAMPLED:%\w+]] NonUniform
// CHECK: [[SAMPLED]] = OpSampledImage
Texture2D decals[]; SamplerState smp;
float4 decal(uint which, float2 uv) { return decals[which].Sample(smp, uv); }
float4 main(float2 uv : UV, nointerpolation uint which : WHICH) : SV_Target { return decal(NonUniformResourceIndex(which), uv); }
