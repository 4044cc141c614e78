// RUN: --legalize-hlsl
// ENV: vulkan1.1
// COMPILE: -S frag
// INVALID-INPUT
// A local that is only ever given one resource is that resource, whichever path ran. The loop has no reason to go.
// CHECK:      OpLoopMerge
// CHECK:      OpLoad {{%\w+}} %wall
// CHECK:      OpImageSampleImplicitLod
[[vk::binding(0)]] Texture2D wall;
[[vk::binding(1)]] Texture2D roof;
[[vk::binding(2)]] SamplerState filtering;
float4 main(float2 place : TEXCOORD) : SV_Target {
    Texture2D image;
    for (int i = 0; i < 4; i++) {
        if (place.x > i)
            image = wall;
        place *= 0.5;
    }
    return image.Sample(filtering, place);
}
