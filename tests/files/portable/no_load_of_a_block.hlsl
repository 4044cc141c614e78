// RUN: --merge-blocks
// RUN: --legalize-hlsl -Og
// ENV: vulkan1.1
// COMPILE: dxc -T vs_6_0
// PROMISES
// CHECK-NOT: OpLoad %type_ConstantBuffer_Camera
// CHECK-COUNT-2: OpLoad %mat4v4float
struct Camera { float4x4 view; float4x4 projection; };
ConstantBuffer<Camera> camera;
float4 project(Camera c, float4 p) { return mul(c.projection, mul(c.view, p)); }
float4 main(float4 p : POSITION) : SV_Position { return project(camera, p); }
