// RUN: -O
// ENV: vulkan1.2
// Only invocation 0 touches `total`. A load by the others would race with its store.
#version 460
layout(local_size_x = 64) in;
shared uint total;
layout(binding = 0) buffer Work { uint result[64]; };
void main() {
    uint me = gl_LocalInvocationIndex;
    if (me == 0u) total = result[0];
    uint seen = 0u;
    if (me == 0u) seen = total;
    result[me] = seen;
}
// CHECK: OpStore %total
// CHECK: OpBranchConditional
// CHECK: OpLoad %uint %total
