// RUN: --copy-propagate-arrays
// The uniform block cannot change.
#version 450
layout(binding = 0) uniform Settings { vec4 weights[8]; int at; };
layout(binding = 1) buffer Output { vec4 result; };
void main() {
    vec4 first[2] = vec4[](weights[0], weights[1]);  // CHECK:     OpStore %first
    vec4 second[2] = first;                          // CHECK-NOT: OpStore
    result = second[at];                             // CHECK:     OpAccessChain {{%\w+}} %first
}
