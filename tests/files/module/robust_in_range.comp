// RUN: --graphics-robust-access
// COMPILE: -gVS
// EXECUTE
// Indices that are in range give the same results. Constant ones into fixed arrays need no clamp.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };
layout(constant_id = 0) const uint COUNT = 6;
shared uint table[COUNT];

void main() {
    uint local[4] = uint[](1, 2, 3, 4);
    // CHECK: OpArrayLength
    // CHECK: OpExtInst %int {{%\w+}} SClamp {{%\w+}} %int_0 %int_3
    // CHECK-NEXT: [[INDEX:%\w+]] = OpBitcast %uint
    // CHECK-NEXT: OpAccessChain %_ptr_Function_uint %local [[INDEX]]
    local[inputs[0] % 4u] = inputs[1];
    // CHECK: UClamp %COUNT %uint_1
    // CHECK: OpAccessChain %_ptr_Function_uint %local %int_2
    table[5] = inputs[2];
    outputs[7] = local[2] + table[5];
}
