// RUN: --ssa-rewrite --relax-float-ops --convert-relaxed-to-half
// COMPILE: -gVS
// EXECUTE
// Small whole numbers are exact in 16 bits, through phis and matrices too.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };

// CHECK: OpCapability Float16
// CHECK-NOT: RelaxedPrecision
// CHECK: OpPhi %v2half
// CHECK: OpMatrixTimesVector %v2half
void main() {
    mat2 turn = mat2(0.0, 1.0, float(inputs[0] & 1u), 1.0);
    vec2 point = vec2(inputs[1] & 7u, 1.0);
    for (uint i = 0; i < 4; i++) point = abs(turn * point) + 2.0;
    outputs[0] = floatBitsToUint(dot(point, vec2(1.0, 0.0)));
    outputs[1] = floatBitsToUint(dot(point, vec2(0.0, 1.0)));
}
