// RUN: --eliminate-dead-code-aggressive
// Nothing uses these values, and only the plain load may go.
#version 450
layout(binding = 0) buffer Plain { uint plain; };
layout(binding = 1) volatile buffer Changing { uint changing; };
void main() {
    uint first = atomicAdd(plain, 1u);  // CHECK:      OpAtomicIAdd
    uint second = plain;                // CHECK-NEXT: OpAccessChain
    uint third = changing;              // CHECK-NEXT: OpLoad
    memoryBarrier();                    // CHECK-NEXT: OpMemoryBarrier
}
