// RUN: --ssa-rewrite --redundancy-elimination --passes=forward-memory
// Each access stays.
#version 450
layout(binding = 0) volatile buffer Changing { uint changing; };
layout(binding = 1) coherent buffer Common { uint published; };
void main() {
    changing = 1u;             // CHECK: OpStore [[CHANGING:%\w+]] %uint_1
    changing = changing + 2u;  // CHECK: OpLoad %uint [[CHANGING]]
    published = 3u;            // CHECK: OpStore [[PUBLISHED:%\w+]] %uint_3
    published = 4u;            // CHECK: OpStore [[PUBLISHED]] %uint_4
    changing = published;      // CHECK: OpLoad %uint [[PUBLISHED]]
}
