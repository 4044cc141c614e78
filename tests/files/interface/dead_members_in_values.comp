// RUN: --eliminate-dead-members
// COMPILE: -gV
// EXECUTE
// Constants, constructors, parameters and results all lose the member, and no variable goes on showing the old layout.
// CHECK:     %Pair = OpTypeStruct %uint %uint{{$}}
// CHECK-NOT: DebugDeclare
#version 450
layout(set = 0, binding = 0) readonly buffer Source { uint source[]; };
layout(set = 0, binding = 1) buffer Target { uint target[]; };
struct Pair { float unread; uint first; vec2 ignored; uint second; };
Pair start = Pair(1.0, 2u, vec2(3.0), 4u);
Pair swap(Pair given) { return Pair(0.0, given.second, vec2(1.0), given.first + source[0]); }
void main() {
    Pair pairs[2] = Pair[2](start, swap(start));
    target[0] = pairs[source[1] & 1u].first;
    target[1] = swap(pairs[1]).second;
}
