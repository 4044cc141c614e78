// RUN: --legalize-hlsl -O
// ENV: vulkan1.1
// INVALID-INPUT
// COMPILE: dxc -T ps_6_0
// PROMISES
// A texture and its sampler are chosen together, so there are two samples and not four.
// CHECK: OpBranchConditional
// CHECK-COUNT-2: OpImageSampleImplicitLod
// CHECK-NOT: OpImageSampleImplicitLod
Texture2D photo, sketch; SamplerState smooth, blocky;
struct Layer { Texture2D colour; SamplerState how; };
static Layer layers[2] = { { photo, smooth }, { sketch, blocky } };
cbuffer Pick { uint top; };
float4 main(float2 uv : UV) : SV_Target {
    Layer layer = layers[top & 1];
    return layer.colour.Sample(layer.how, uv);
}
