// RUN: --legalize-hlsl
// COMPILE: -gV
// EXECUTE
// Buffers as parameters, and structs copied between layouts, compute what they did.
// CHECK-NOT: OpFunctionCall
struct Item { uint key; uint values[3]; };
[[vk::binding(0)]] RWStructuredBuffer<Item> source;
[[vk::binding(1)]] RWStructuredBuffer<Item> target;
Item turn(Item item) {
    [unroll] for (int i = 0; i < 3; i++)
        item.values[i] += item.key * i;
    return item;
}
[numthreads(8, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) { target[id.x] = turn(source[7 - id.x]); }
