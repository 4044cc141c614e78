// RUN: -O
// Either input makes the shader run once for each sample, whether or not its value is used.
// CHECK-DAG: BuiltIn SampleId
// CHECK-DAG: OpDecorate %shade Sample
#version 450
layout(location = 0) sample in float shade;
layout(location = 0) out vec4 color;

void main() {
    float unused = shade + float(gl_SampleID);
    color = gl_FragCoord;
}
