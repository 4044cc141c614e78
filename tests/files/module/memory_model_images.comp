// RUN: --upgrade-memory-model
// An image's qualifiers go to its texel accesses, and not to the load of its handle.
#version 450
layout(binding = 0, r32ui) coherent uniform uimage2D target;
layout(binding = 1, r32ui) uniform uimage2D plain;
layout(binding = 2, r32ui) volatile uniform uimage2D source;

void main() {
    // CHECK: OpLoad {{%\w+}} %target{{$}}
    // CHECK: OpImageRead %v4uint {{%\w+}} {{%\w+}} MakeTexelVisible|NonPrivateTexel|VolatileTexel %uint_5
    // CHECK: OpImageRead %v4uint {{%\w+}} {{%\w+$}}
    // CHECK: OpImageWrite {{.*}} MakeTexelAvailable|NonPrivateTexel %uint_5
    imageStore(target, ivec2(0), imageLoad(source, ivec2(1)) + imageLoad(plain, ivec2(1)));
}
