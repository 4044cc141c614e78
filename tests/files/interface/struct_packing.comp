// RUN(STD140): --struct-packing=Data:std140
// RUN(STD140): --struct-packing=Data:std140EnhancedLayout
// RUN(STD430): --struct-packing=Data:std430
// RUN(STD430): --struct-packing=Data:std430EnhancedLayout
// RUN(HLSL): --struct-packing=Data:hlslCbuffer
// RUN(HLSL): --struct-packing=Data:hlslCbufferPackOffset
// RUN(SCALAR): --struct-packing=Data:scalar
// RUN(SCALAR): --struct-packing=Data:scalarEnhancedLayout
// RUN: --struct-packing=Data:tight
// ERROR: The rules are std140,
// RUN: --struct-packing=Nothing:std140
// ERROR: there is no struct named `Nothing`
// VALIDATE: --scalar-block-layout
// Each rule sets the offsets and the strides.
// STD140: OpDecorate %_arr_float_uint_3 ArrayStride 16
// STD140: OpMemberDecorate %Data 1 Offset 16
// STD140: OpMemberDecorate %Data 2 Offset 32
// STD140-DAG: OpMemberDecorate %Data 3 MatrixStride 16
// STD140-DAG: OpMemberDecorate %Data 3 Offset 80
// STD140-DAG: OpMemberDecorate %Data 4 Offset 128
// STD430: OpDecorate %_arr_float_uint_3 ArrayStride 4
// STD430: OpMemberDecorate %Data 1 Offset 16
// STD430: OpMemberDecorate %Data 2 Offset 28
// STD430-DAG: OpMemberDecorate %Data 3 MatrixStride 8
// STD430-DAG: OpMemberDecorate %Data 3 Offset 40
// STD430-DAG: OpMemberDecorate %Data 4 Offset 64
// HLSL: OpDecorate %_arr_float_uint_3 ArrayStride 16
// HLSL: OpMemberDecorate %Data 1 Offset 4
// HLSL: OpMemberDecorate %Data 2 Offset 16
// HLSL-DAG: OpMemberDecorate %Data 3 MatrixStride 16
// HLSL-DAG: OpMemberDecorate %Data 3 Offset 64
// HLSL-DAG: OpMemberDecorate %Data 4 Offset 112
// SCALAR: OpDecorate %_arr_float_uint_3 ArrayStride 4
// SCALAR: OpMemberDecorate %Data 1 Offset 4
// SCALAR: OpMemberDecorate %Data 2 Offset 16
// SCALAR-DAG: OpMemberDecorate %Data 3 MatrixStride 8
// SCALAR-DAG: OpMemberDecorate %Data 3 Offset 28
// SCALAR-DAG: OpMemberDecorate %Data 4 Offset 52
#version 450
layout(binding = 0, std140) buffer Data {
    layout(offset = 64) float scale;
    vec3 place;
    float weights[3];
    layout(row_major) mat2x3 turn;
    vec3 last;
} data;
void main() { data.scale = 1.0; }
