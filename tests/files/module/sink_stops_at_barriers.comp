// RUN: --ssa-rewrite --code-sink
// After the barrier, another shader may have written the buffer.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };

void main() {
    uint before = inputs[10];   // CHECK: OpLoad
    memoryBarrierBuffer();      // CHECK-NEXT: OpMemoryBarrier
    if (inputs[0] != 0u) outputs[0] = before;
}
