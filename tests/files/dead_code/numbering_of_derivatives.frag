// RUN: -O
// A derivative from before the branch serves inside it. One from inside a loop may have lacked its neighbours.
#version 450
layout(location = 0) in float depth;
layout(location = 0) out float shade;
void main() {
    float sum = dFdx(depth);                         // CHECK:     OpDPdx
    if (sum > 1.0) shade = dFdx(depth);              // CHECK-NOT: OpDPdx
    do { sum += dFdy(depth); } while (sum < depth);  // CHECK: OpDPdy
    shade += sum * dFdy(depth);                      // CHECK:     OpDPdy
}
