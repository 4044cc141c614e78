// RUN: -O
// ENV: vulkan1.2
// A conversion out of range is undefined behaviour.
#version 460
layout(local_size_x = 1) in;
layout(binding = 0) buffer Work { float x; int cell; };
void main() {
    float v = x;
    int n = 0;
    if (abs(v) < 1000.0)
        n = int(v);
    cell = n;
}
// CHECK: OpBranchConditional
// CHECK: OpConvertFToS
