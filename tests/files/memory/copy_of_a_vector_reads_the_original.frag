// RUN: --copy-propagate-arrays
// The flag takes copies of any type, as spirv-opt's does.
#version 450
layout(location = 0) in vec4 given;
layout(location = 0) out float result;

void main() {
    vec4 copy = given;
    result = copy.y;  // CHECK: OpAccessChain %_ptr_Input_float %given %uint_1
}
