// Only `ring` and `down` can be turned: `partial` is read after a turn and a quarter, and `mixed` at another index.
// COMPILE: -gVS
// RUN: -O
// EXECUTE
// PROMISES
// CHECK-NOT: %ring = OpVariable
// CHECK-NOT: %down = OpVariable
// CHECK-DAG: %partial = OpVariable
// CHECK-DAG: %mixed = OpVariable
// CHECK-NOT: OpVariable
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint src[]; };
layout(binding = 1) buffer Out { uint dst[]; };

void main() {
    uint id = gl_LocalInvocationIndex;
    uint ring[4] = uint[](src[id], src[id + 1u], 3u, 4u);
    uint sum = 0u;
    for (uint i = 3u; i < 40u + src[0] % 5u; ++i) {
        if (src[i] % 3u == 0u) continue;
        ring[i % 4u] += ring[(i + 1u) % 4u] * 3u + src[i];
        sum = sum * 5u + ring[(i + 2u) & 3u];
    }
    uvec2 down[4] = uvec2[](uvec2(sum), uvec2(1u), uvec2(2u, id), uvec2(3u));
    for (int i = 121; i > 1; i -= 3) down[i & 3].y += down[(i - 1) & 3].y * 7u + down[i & 3].x;
    uint partial[4] = uint[](sum, 1u, 2u, 3u);
    for (uint i = 0u; i < 41u; ++i) partial[i & 3u] += partial[(i + 1u) & 3u] * 3u;
    uint mixed[4] = uint[](sum, 1u, 2u, 3u);
    for (uint i = 0u; i < 40u; ++i) mixed[i & 3u] += mixed[1] * 3u;
    dst[id * 4u] = sum;
    dst[id * 4u + 1u] = down[0].y + 3u * down[1].y + 5u * down[2].y;
    dst[id * 4u + 2u] = partial[0] + 3u * partial[1];
    dst[id * 4u + 3u] = mixed[0];
}
