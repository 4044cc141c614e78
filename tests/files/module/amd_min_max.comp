// RUN: --amd-ext-to-khr
// The three-operand forms become pairs and clamps, which need no newer SPIR-V.
#version 450
#extension GL_AMD_shader_trinary_minmax : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };

// CHECK: Version: 1.0
// CHECK-NOT: SPV_AMD
// CHECK: UMin
// CHECK: SClamp
// CHECK: FMax
void main() {
    for (int i = 0; i < 32; i++) {
        uint a = inputs[i], b = inputs[i + 32], c = inputs[i + 64];
        outputs[i] = min3(a, b, c);
        outputs[i + 32] = uint(mid3(int(a), int(b), int(c)));
        outputs[i + 64] = floatBitsToUint(max3(float(a), float(b), float(c)));
    }
}
