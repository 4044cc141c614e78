// RUN: --legalize-hlsl --passes=split-packed-varyings,simplify,all-dead-code
// COMPILE: dxc -T vs_6_0 -pack-optimized
// Each element takes the next location, and keeps the component.
struct Corner { float4 place : SV_Position; float a[2] : A; float2x2 m : M; };
Corner main(float2 x : X, float y[3] : Y) { Corner c = {x.xyxy, y[0], y[2], x, -x}; return c; }
// CHECK: OpDecorate [[LAST:%in_var_Y\w*]] Location 3
// CHECK: OpDecorate [[ROW:%out_var_M\w+]] Location 1
// CHECK-NEXT: OpDecorate [[ROW]] Component 1
// CHECK: [[Y:%\w+]] = OpLoad %float [[LAST]]
// CHECK: [[MINUS:%\w+]] = OpFNegate %v2float
// CHECK: OpStore %out_var_A_0 [[Y]]
// CHECK: OpStore [[ROW]] [[MINUS]]
