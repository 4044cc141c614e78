// RUN: --passes=constant-tables
// EXECUTE
// The table that is written again has to stay a local.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

void main() {
    // CHECK: %primes = OpVariable {{%\w+}} Private {{%\w+}}
    // CHECK: %scratch = OpVariable {{%\w+}} Function
    uint id = gl_LocalInvocationIndex;
    uint primes[4] = uint[](2u, 3u, 5u, 7u);
    uint scratch[4] = uint[](2u, 3u, 5u, 7u);
    scratch[id & 3u] = 9u;
    dst[id] = primes[src[id] & 3u] * scratch[src[id + 64u] & 3u];
}
