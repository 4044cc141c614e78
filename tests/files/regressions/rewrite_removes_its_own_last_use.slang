// RUN: -O
// EXECUTE
// The vector that is carried around the loop is needed only by the inserts, which become one construct.
[[vk::binding(0)]] StructuredBuffer<uint> src;
[[vk::binding(1)]] RWStructuredBuffer<uint> dst;

uint mixed(uint3 lanes) { return lanes.x * 2 + lanes.z; }

[shader("compute")] [numthreads(64, 1, 1)]
void main(uint thread : SV_GroupIndex) {
    for (uint index = thread; index < 100; index += 64) {
        uint word = src[0];
        uint3 lanes;
        lanes.x = (index & 1) != 0 ? word : ~word;
        lanes.y = (index & 2) != 0 ? word : ~word;
        lanes.z = (index & 4) != 0 ? word : ~word;
        dst[index] = mixed(lanes);
    }
}
// CHECK: OpLoopMerge
// CHECK-NOT: OpCompositeInsert
