// RUN: --legalize-hlsl --passes=split-packed-varyings,simplify,all-dead-code
// COMPILE: dxc -T gs_6_0 -pack-optimized
// The outermost array of a geometry shader's input is over its vertices, and takes no locations.
struct Corner { float4 place : SV_Position; float a[2] : A; };
[maxvertexcount(1)]
void main(line Corner ends[2], inout PointStream<Corner> points) {
    Corner corner = ends[1];
    corner.a[0] += ends[0].a[1];
    points.Append(corner);
}
// CHECK: OpDecorate %in_var_A_0 Location 1
// CHECK: OpAccessChain %_ptr_Input_float %in_var_A_0 %uint_0
