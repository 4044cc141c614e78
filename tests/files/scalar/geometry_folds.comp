#version 450
// RUN: --ssa-rewrite --simplify-instructions --eliminate-dead-code-aggressive
// EXECUTE
// Whole-vector instructions of GLSL.std.450 fold too.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint results[]; };

void main() {
    uint i = gl_LocalInvocationIndex;
    vec3 a = vec3(3.0, 0.0, 0.0), b = vec3(0.0, 2.0, 0.0);
    // CHECK: OpStore {{%\w+}} %uint_2{{$}}
    results[i] = uint(length(cross(normalize(a), b)));
}
