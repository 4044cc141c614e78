// RUN: --strip-debug
// COMPILE: -gVS
// The format string is not debug info.
#version 450
#extension GL_EXT_debug_printf : require
void main() { debugPrintfEXT("%f", gl_FragCoord.x); }
// CHECK-NOT: DebugInfo
// CHECK:     OpExtInstImport "NonSemantic.DebugPrintf"
// CHECK:     OpString "%f"
// CHECK-NOT: {{OpString|OpName|OpSource|OpLine|Debug(Scope|Line)}}
