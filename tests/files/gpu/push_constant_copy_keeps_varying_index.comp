// RUN: -O
// ENV: vulkan1.2
// An array of push constants takes a uniform index, so only the second copy gives way to its original.
#version 460
layout(local_size_x = 64) in;
layout(push_constant) uniform Job { uint words[4]; uint which; };
layout(binding = 0) buffer Work { uint results[]; };
void main() {
    // CHECK: OpVariable {{.*}} Function
    // CHECK-NOT: OpVariable
    uint mine[4] = words, ours[4] = words;
    results[gl_LocalInvocationIndex] = mine[gl_LocalInvocationIndex & 3u] + ours[which & 3u];
}
