// RUN: --ssa-rewrite --redundancy-elimination --passes=forward-memory
// Each vertex takes the outputs as they are, and leaves them undefined.
#version 450
layout(points) in;
layout(points, max_vertices = 2) out;
layout(location = 0) out float shade;
void main() {
    shade = 1.0;   // CHECK:      OpStore %shade %float_1
    EmitVertex();  // CHECK-NEXT: OpEmitVertex
    shade = 1.0;   // CHECK-NEXT: OpStore %shade %float_1
    EmitVertex();  // CHECK-NEXT: OpEmitVertex
}
