#version 310 es
// RUN: -O
// Each constant fits in 16 bits and their product does not, so only the last product may stay relaxed.
precision mediump float;
precision mediump int;
layout(location = 0) in float x;
layout(location = 1) flat in uint n;
layout(location = 0) out highp float large;
layout(location = 1) out highp uint quotient;
layout(location = 2) out highp float small;

// CHECK:     OpDecorate [[X:%[0-9]+]] RelaxedPrecision
// CHECK:     OpDecorate [[N:%[0-9]+]] RelaxedPrecision
// CHECK:     OpDecorate [[SMALL:%[0-9]+]] RelaxedPrecision
// CHECK:     OpFMul %float [[X]] %float_131072
// CHECK:     OpUDiv %uint [[N]] %uint_90000
// CHECK:     [[SMALL]] = OpFMul %float [[X]] %float_12
void main() {
    large = x * 256.0 * 512.0;
    quotient = n / 300u / 300u;
    small = x * 4.0 * 3.0;
}
