// RUN(USED): --trim-capabilities
// RUN(UNUSED): --passes=dead-globals --trim-capabilities
// EXECUTE
// A type counts only while it is still written.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };

// USED: OpCapability Float64
// UNUSED: OpCapability Shader
// UNUSED-NOT: OpCapability
double never_called(double x) { return x; }
double unused;
void main() { outputs[0] = inputs[0]; }
