#version 450
// RUN: -O
// ENV: vulkan1.3
// A cooperative matrix has no remainder instruction, and nothing is known about its bits.
#extension GL_KHR_cooperative_matrix : enable
#extension GL_KHR_memory_scope_semantics : enable
#define MATRIX(T) coopmat<T, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { uint words[]; };

// CHECK:      OpUDiv
// CHECK-NEXT: OpIMul
// CHECK-NEXT: OpISub
// CHECK-NEXT: OpConvertUToF
// CHECK-NEXT: OpConvertFToU
void main() {
    MATRIX(uint) x, y;
    coopMatLoad(x, words, 0, 16, 0);
    coopMatLoad(y, words, 256, 16, 0);
    MATRIX(uint) rest = MATRIX(uint)(MATRIX(float)(x - x / y * y));
    coopMatStore(rest, words, 0, 16, 0);
}
