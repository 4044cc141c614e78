// RUN: --legalize-hlsl
// ENV: vulkan1.1
// COMPILE: -S frag
// INVALID-INPUT
// Early returns, branches and loops pick resources by constants. The second loop is not even marked.
// CHECK-NOT:     OpLoopMerge
// CHECK-COUNT-5: OpImageSampleImplicitLod
[[vk::binding(0)]] Texture2D wall;
[[vk::binding(1)]] Texture2D roof;
[[vk::binding(2)]] SamplerState filtering;
Texture2D pick(int level) {
    if (level > 0)
        return roof;
    return wall;
}
float4 main(float2 place : TEXCOORD) : SV_Target {
    Texture2D image = pick(1);
    float4 sum = image.Sample(filtering, place);
    [unroll] for (int i = 0; i < 2; i++) {
        image = pick(i);
        sum += image.Sample(filtering, sum.xy);
    }
    Texture2D both[2];
    both[0] = wall;
    both[1] = roof;
    for (int j = 0; j < 2; j++)
        sum += both[j].Sample(filtering, sum.xy);
    return sum;
}
