// RUN: --ssa-rewrite --redundancy-elimination --passes=forward-memory
// ENV: vulkan1.2
// Coherence is spelt on the accesses there, and not on the variable.
#version 450
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(binding = 0) devicecoherent buffer Common { uint published; };
layout(binding = 1) nonprivate buffer Ordered { uint ordered; };
void main() {
    published = 1u;       // CHECK: OpStore {{%\w+}} %uint_1 MakePointerAvailable
    ordered = published;  // CHECK: OpLoad {{.*}} MakePointerVisible
    published = ordered;  // CHECK: OpLoad {{.*}} NonPrivatePointer
}
