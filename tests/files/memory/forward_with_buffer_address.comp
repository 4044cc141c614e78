// RUN: --ssa-rewrite --redundancy-elimination --passes=forward-memory
// ENV: vulkan1.2
// The address may point into the descriptor's buffer.
#version 450
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Cell { uint word; };
layout(push_constant) uniform Arguments { Cell cell; };
layout(binding = 0) buffer Block { uint bound; };
void main() {
    bound = 1u;      // CHECK: OpStore [[BOUND:%\w+]] %uint_1
    cell.word = 2u;  // CHECK: OpStore {{%\w+}} %uint_2 Aligned
    bound += 3u;     // CHECK: OpLoad %uint [[BOUND]]
}
