// RUN: --legalize-hlsl -O
// ENV: vulkan1.1
// INVALID-INPUT
// COMPILE: dxc -T ps_6_0
// Vulkan allows no struct of resources, so each member gets the binding that DXC has left free for it.
// CHECK-DAG: OpDecorate %layers_0__colour Binding 0
// CHECK-DAG: OpDecorate %layers_1__how Binding 3
// CHECK: OpSwitch
struct Layer { Texture2D colour; SamplerState how; };
Layer layers[2];
cbuffer Pick { uint top; };
float4 main(float2 uv : UV) : SV_Target { return layers[top].colour.Sample(layers[top].how, uv); }
