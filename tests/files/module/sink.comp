// RUN: --ssa-rewrite --code-sink
// COMPILE: -gVS
// EXECUTE
// A load of unchanging memory moves into its branch, but not into a loop. A load of written memory stays.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };

void main() {
    // CHECK: OpAccessChain {{%\w+}} {{%\w+}} %int_0 %int_12
    // CHECK-NEXT: OpLoad
    // CHECK: OpBranchConditional
    // CHECK: OpAccessChain {{%\w+}} {{%\w+}} %int_0 %int_10
    // CHECK: OpAccessChain {{%\w+}} {{%\w+}} %int_0 %int_11
    // CHECK: OpLoopMerge
    uint once = inputs[10];
    uint repeated = inputs[11];
    uint old = outputs[12];
    outputs[12] = 5u;
    if (inputs[0] != 0u) outputs[0] = once + old;
    for (uint i = 1; i < 4; i++) outputs[i] = repeated;
}
