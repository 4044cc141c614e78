#version 450
// RUN: -O
// Where invocations run in lockstep, the holder of a lock would wait at the merge block for those that still spin.
layout(local_size_x = 4) in;
layout(binding = 1) coherent buffer Output { uint lock; uint total; };

void main() {
    while (true) {
        if (atomicCompSwap(lock, 0u, 1u) != 0u) continue;
        total += 1u;
        atomicExchange(lock, 0u);
        break;
    }
}

// CHECK:      OpLoopMerge [[MERGE:%\w+]]
// CHECK:      OpAtomicExchange
// CHECK-NEXT: OpBranch [[MERGE]]
