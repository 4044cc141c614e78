// RUN: -Og
// COMPILE: -g2
// EXECUTE
// Slang gives `color` a whole value and then one member. The other two need ids of their own to stay on display.
[[vk::binding(1, 0)]] RWStructuredBuffer<uint> dst;

[shader("compute")]
[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    uint3 color = id * id;  // CHECK:     [[WHOLE:%\w+]] = OpIMul %v3uint
    color.y = 5;            // CHECK-DAG: [[X:%\w+]] = OpCompositeExtract %uint [[WHOLE]] 0
    dst[id.x] = id.x + 1;   // CHECK-DAG: [[Z:%\w+]] = OpCompositeExtract %uint [[WHOLE]] 2
}                           // CHECK:     DebugValue {{%\w+}} [[X]] {{%\w+}} %uint_0
                            // CHECK:     DebugValue {{%\w+}} [[Z]] {{%\w+}} %uint_2
