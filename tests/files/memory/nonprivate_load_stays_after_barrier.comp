// RUN: -O
// ENV: vulkan1.2
// A barrier can make what others wrote visible to a nonprivate load, though this shader only reads the buffer.
#version 450
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 64) in;
layout(binding = 0) nonprivate readonly buffer Source { uint word; };
layout(binding = 1) buffer Target { uint change; };

void main() {
    uint before = word;
    memoryBarrier(gl_ScopeQueueFamily, gl_StorageSemanticsBuffer, gl_SemanticsAcquire | gl_SemanticsMakeVisible);
    change = word - before;
}

// CHECK:      OpLoad %uint {{%\w+}} NonPrivatePointer
// CHECK:      OpMemoryBarrier
// CHECK:      OpLoad %uint {{%\w+}} NonPrivatePointer
// CHECK-NEXT: OpISub
