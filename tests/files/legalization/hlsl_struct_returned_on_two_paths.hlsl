// RUN: --legalize-hlsl
// ENV: vulkan1.1
// COMPILE: -S frag
// INVALID-INPUT
// A phi of the whole struct would hide that both paths return the same texture.
// CHECK: [[WALL:%\w+]] = OpLoad {{%\w+}} %wall
// CHECK: OpSampledImage {{%\w+}} [[WALL]]
[[vk::binding(0)]] Texture2D wall;
[[vk::binding(1)]] SamplerState filtering;
struct Layer { Texture2D image; float weight; };
struct Material { Layer top; float gloss; };

Material pick(float height) {
    Material material;
    material.top.image = wall;
    material.gloss = 0.5;
    if (height > 0) {
        material.top.weight = height * 3;
        return material;
    }
    material.top.weight = 2;
    return material;
}
float4 main(float2 place : TEXCOORD) : SV_Target {
    Material material = pick(place.x);
    Texture2D image = material.top.image;
    return image.Sample(filtering, place) * material.top.weight * material.gloss;
}
