// RUN: --legalize-hlsl -O
// ENV: vulkan1.1
// INVALID-INPUT
// COMPILE: dxc -T ps_6_0 -fspv-debug=vulkan-with-source
// PROMISES
// The static starts as null. No record may keep a null texture, but its other members are shown.
// CHECK-NOT: OpConstantNull
// CHECK: DebugValue {{%\w+}} %float_0
Texture2D paint; SamplerState smooth;
struct Surface { Texture2D map; SamplerState how; float gain; };
static Surface surface;
float4 shade(float2 uv) { return surface.map.Sample(surface.how, uv) * surface.gain; }
float4 main(float2 uv : UV, float gain : GAIN) : SV_Target {
    surface.map = paint;
    surface.how = smooth;
    surface.gain = gain;
    return shade(uv);
}
