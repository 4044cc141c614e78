// A reported hit shortens the ray, so `before` may not be shown as the built-in that it was loaded from.
// COMPILE: -g2 -stage intersection
// RUN: -O
// CHECK: OpDecorate [[length:%\w+]] BuiltIn RayTmaxKHR
// CHECK: OpFunction %void
// CHECK-NOT: Debug{{(Declare|Value) %\w+}} [[length]] {{%}}
// CHECK: OpReportIntersectionKHR
struct Attributes { float2 uv; };
RWStructuredBuffer<float> numbers;

void main() {
    float before = RayTCurrent();
    Attributes attributes = { float2(1, 2) };
    ReportHit(numbers[0], 0, attributes);
    numbers[1] = RayTCurrent();
}
