// RUN: --legalize-hlsl -O
// ENV: vulkan1.1
// COMPILE: dxc -T ps_6_0
// INVALID-INPUT
// DXC stores the scalar to the vector and back without converting it.
// CHECK: OpStore %out_var_SV_Target %float_5
void grow(inout float3 size) { size += size.z + 1; }
float main() : SV_Target {
    float size = 2;
    grow(size);
    return size;
}
