// COMPILE: dxc -T as_6_5
// ENV: vulkan1.2
// RUN: --legalize-hlsl -O
// DXC leaves the payload out of OpEmitMeshTasksEXT, so only the interface says what the mesh stage gets.
// CHECK: OpEntryPoint TaskEXT %main "main" %payload
struct Payload { uint word; };
groupshared Payload payload;
[numthreads(1, 1, 1)] void main() { DispatchMesh(3, 1, 1, payload); }
