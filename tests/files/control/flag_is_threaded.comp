// RUN: -O
// EXECUTE
// The second `if` moves into the arm that can make its flag true, so no phi carries the flag.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

bool claim(uint id) {
    if (src[id] % 3u == 0u) return false;
    dst[id + 64u] = id;
    return true;
}
void main() {
    uint id = gl_LocalInvocationIndex;
    if (claim(id)) dst[id] = 1u;
}
// CHECK:     OpBranchConditional
// CHECK-NOT: {{OpBranchConditional|OpPhi}}
// CHECK:     OpStore {{%\w+}} %uint_1
// CHECK-NOT: {{OpBranchConditional|OpPhi}}
// CHECK:     OpFunctionEnd
