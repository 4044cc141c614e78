// RUN: --legalize-hlsl -O
// ENV: vulkan1.3
// COMPILE: dxc -T ps_6_0
// INVALID-INPUT
// PROMISES
// DXC copies the chosen buffer to a local of the buffer's own layout, which a local may not have.
// CHECK-NOT: OpVariable {{.*}} Function
// CHECK-DAG: OpAccessChain {{%\w+}} %warm
// CHECK-DAG: OpAccessChain {{%\w+}} %cold
struct Palette { float4 colours[4]; };
ConstantBuffer<Palette> warm, cold;
float4 main(nointerpolation uint pick : PICK) : SV_Target {
    ConstantBuffer<Palette> palette = warm;
    if (pick & 4)
        palette = cold;
    return palette.colours[pick & 3];
}
