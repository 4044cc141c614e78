// RUN: -O
// ENV: vulkan1.2
// The comparison is highp, so the minimum that takes it over is too.
#version 460
layout(local_size_x = 1) in;
layout(binding = 0, std430) buffer Work { highp int count; highp int shown; };
void main() {
    highp int n = count;
    mediump int capped;
    if (n < 99) capped = n; else capped = 99;
    shown = capped;
}
// CHECK-NOT: RelaxedPrecision
// CHECK: SMin
