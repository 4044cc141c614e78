// RUN: --ssa-rewrite --redundancy-elimination --passes=forward-memory
// Two elements of the array may be bound to one buffer.
#version 450
layout(binding = 0) buffer Block { uint word; uint result; } blocks[2];
void main() {
    blocks[0].word = 1u;                // CHECK: OpStore [[FIRST:%\w+]] %uint_1
    blocks[1].word = 2u;
    blocks[0].result = blocks[0].word;  // CHECK: OpLoad %uint [[FIRST]]
}
