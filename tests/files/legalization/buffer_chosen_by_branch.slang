// RUN: -O
// ENV: vulkan1.2
// PROMISES
// VariablePointersStorageBuffer allows no phi of pointers to two buffers.
// CHECK-NOT: OpCapability VariablePointers{{$}}
// CHECK: OpStore %from %front
RWStructuredBuffer<float> front, back, result;
[shader("compute")] [numthreads(8, 1, 1)]
void main(uint t : SV_GroupIndex, uniform uint frame) {
    RWStructuredBuffer<float> from;
    if ((frame & 1) != 0) from = front;
    else from = back;
    result[t] = from[t] * 0.5;
}
