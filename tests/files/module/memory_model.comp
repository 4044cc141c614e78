// RUN: --upgrade-memory-model
// EXECUTE
// Coherent, volatile and shared memory get memory operands. Plain members get none.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) coherent buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint plain; volatile uint counter; };
shared uint common_word;

// CHECK: OpMemoryModel Logical Vulkan
// CHECK-NOT: Coherent
// CHECK-NOT: Volatile
// CHECK: OpLabel
void main() {
    // CHECK: OpLoad %uint {{%\w+}} MakePointerVisible|NonPrivatePointer %uint_5
    // CHECK: OpStore %common_word {{%\w+}} MakePointerAvailable|NonPrivatePointer %uint_2
    common_word = inputs[0];
    // CHECK: OpMemoryBarrier %uint_5
    memoryBarrier();
    // CHECK: OpStore {{%\w+}} {{%\w+$}}
    plain = common_word;
    // CHECK: OpStore {{%\w+}} %uint_3 Volatile|MakePointerAvailable|NonPrivatePointer %uint_5
    counter = 3u;
    // CHECK: OpAtomicIAdd %uint {{%\w+}} %uint_5 %uint_32768
    atomicAdd(counter, 4u);
}
