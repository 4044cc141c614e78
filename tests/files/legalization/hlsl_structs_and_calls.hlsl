// RUN: --legalize-hlsl
// ENV: vulkan1.1
// COMPILE: -S frag
// INVALID-INPUT
// Resources travel through nested structs, parameters, results and a static.
// CHECK:      OpLoad {{%\w+}} %roof
// CHECK:      OpImageSampleImplicitLod
// CHECK-NEXT: OpStore
[[vk::binding(0)]] Texture2D wall;
[[vk::binding(1)]] Texture2D roof;
[[vk::binding(2)]] SamplerState filtering;
struct Layer { Texture2D image; SamplerState state; };
struct Material { float scale; Layer layer; };
static Texture2D current;
Material make(Texture2D image) {
    Material made;
    made.scale = 2.0;
    made.layer.image = image;
    made.layer.state = filtering;
    return made;
}
float4 look(Material material, float2 place) {
    Texture2D image = material.layer.image;
    return image.Sample(material.layer.state, place * material.scale);
}
float4 main(float2 place : TEXCOORD) : SV_Target {
    current = roof;
    return look(make(current), place);
}
