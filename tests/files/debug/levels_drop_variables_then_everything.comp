// RUN(LINES): -O --debug-info=lines
// RUN(NONE): -O --debug-info=none
// EXECUTE
// COMPILE: -gVS
// `lines` keeps the call stack and no variable or type. `none` keeps nothing.
#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };

struct Pair { uint low; uint high; };
uint sum(Pair pair) { return pair.low + pair.high; }
void main() { dst[gl_LocalInvocationIndex] = sum(Pair(src[gl_LocalInvocationIndex], 3u)); }
// LINES-NOT: {{Debug(Type[^F]|LocalVariable|GlobalVariable)}}
// LINES:     DebugInlinedAt
// LINES-NOT: {{Debug(Type[^F]|LocalVariable|GlobalVariable|Value|Declare)}}
// LINES:     DebugLine
// LINES-NOT: {{Debug(Value|Declare)}}
// NONE-NOT:  {{Debug|OpString|OpName|OpLine|OpSource}}
// NONE:      OpStore
