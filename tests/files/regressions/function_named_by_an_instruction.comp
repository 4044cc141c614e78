// RUN: -O
// ENV: vulkan1.3
// The grammar files this instruction with OpFunction, but it stands in a block.
// CHECK: OpCooperativeMatrixPerElementOp
#version 460
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { float values[]; };
float twice(const in uint row, const in uint column, const in float value) { return value + value; }
void main() {
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> matrix;
    coopMatLoad(matrix, values, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
    coopMatPerElementNV(matrix, matrix, twice);
    coopMatStore(matrix, values, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
}
