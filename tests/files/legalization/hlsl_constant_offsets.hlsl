// RUN: --legalize-hlsl
// COMPILE: -S frag
// ENV: vulkan1.1
// INVALID-INPUT
// Only a gather may take an offset that is not marked constant. Inlining and unrolling show that these are.
// CHECK: OpImageSampleExplicitLod {{.*}} Grad|ConstOffset
// CHECK: OpImageFetch {{.*}} Lod|ConstOffset
// CHECK: OpImageSampleImplicitLod {{.*}} ConstOffset
// CHECK: OpImageSampleImplicitLod {{.*}} ConstOffset
// CHECK: OpImageGather {{.*}} Offset
Texture2D picture;
SamplerState smooth;
float4 tap(float2 uv, int2 offset) {
    return picture.SampleGrad(smooth, uv, uv, uv, offset) + picture.Load(int3(uv, 0), -offset);
}
float4 main(float2 uv : UV) : SV_Target {
    float4 sum = tap(uv, int2(1, 2));
    [unroll] for (int i = 0; i < 2; i++)
        sum += picture.Sample(smooth, uv, int2(i, 1));
    return sum + picture.GatherRed(smooth, uv, int2(sum.xy));
}
