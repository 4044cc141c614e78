// RUN: --ssa-rewrite --redundancy-elimination --passes=forward-memory
// Any two buffers may overlap, unless one is `restrict`.
#version 450
layout(binding = 0) buffer First { uint first; };
layout(binding = 1) buffer Second { uint second; };
layout(binding = 2) restrict buffer Apart { uint apart; };
void main() {
    first = 1u;           // CHECK:      OpStore [[FIRST:%\w+]] %uint_1
    apart = 2u;
    second = first + 2u;  // CHECK:      OpIAdd %uint %uint_1 %uint_2
    apart += first;       // CHECK:      [[AGAIN:%\w+]] = OpLoad %uint [[FIRST]]
}                         // CHECK:      OpIAdd %uint %uint_2 [[AGAIN]]
