// RUN: --strip-nonsemantic
// COMPILE: -gVS
// Both non-semantic sets go, with their extension.
#version 450
#extension GL_EXT_debug_printf : require
void main() { debugPrintfEXT("%f", gl_FragCoord.x); }
// CHECK-NOT: {{NonSemantic|non_semantic}}
// CHECK:     OpName %main
// CHECK-NOT: OpExtInst
