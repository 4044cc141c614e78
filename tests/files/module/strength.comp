// RUN: --strength-reduction
// EXECUTE
// Powers of two become shifts and masks. Other factors stay, and so does a signed quotient, which rounds differently.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };

void main() {
    uint x = inputs[0];
    outputs[0] = 8u * x;                    // CHECK: OpShiftLeftLogical %uint {{%\w+}} %uint_3
    outputs[1] = uint(int(x) * 4);          // CHECK: OpShiftLeftLogical %int {{%\w+}} %int_2
    outputs[2] = x / 16u;                   // CHECK: OpShiftRightLogical %uint {{%\w+}} %uint_4
    outputs[3] = x % 16u;                   // CHECK: OpBitwiseAnd %uint {{%\w+}} %uint_15
    outputs[4] = x * 6u;                    // CHECK: OpIMul %uint {{%\w+}} %uint_6
    outputs[5] = uint(-int(x >> 1) / 8);    // CHECK: OpSDiv
}
