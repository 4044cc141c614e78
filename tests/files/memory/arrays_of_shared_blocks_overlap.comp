// RUN: --eliminate-dead-code-aggressive
// COMPILE: --target-env spirv1.4
// Nothing reads `written` by name, but all shared blocks start at the same address.
// CHECK: OpAccessChain {{%\w+}} %written
// CHECK-NEXT: OpStore
#version 450
#extension GL_EXT_shared_memory_block : require
layout(local_size_x = 1) in;
layout(set = 0, binding = 1) buffer Output { uint dst[]; };
shared Words { uint word; } written[2];
shared View { uint word; } seen[2];
void main() {
    written[0].word = 3u;
    dst[0] = seen[0].word;
}
