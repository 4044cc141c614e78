// RUN(NONE): -O
// RUN(BINDINGS): -O --preserve-bindings
// RUN(INTERFACE): -O --preserve-interface
// RUN(CONSTANTS): -O --preserve-spec-constants
// Each option keeps its own kind of unused global. An output always stays.
#version 450
layout(constant_id = 3) const int option = 1;
layout(binding = 0) uniform sampler2D image;
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 color;
void main() { int unused = option; }
// NONE:      OpEntryPoint Fragment %main "main" %color{{$}}
// NONE-NOT:  {{%option|%image|%place}}
// BINDINGS:  %image = OpVariable
// INTERFACE: %place = OpVariable
// CONSTANTS: %option = OpSpecConstant
