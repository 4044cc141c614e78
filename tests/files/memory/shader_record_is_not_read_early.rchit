// RUN: -O
// A record may be shorter than its block, and no bounds check guards it.
// CHECK: OpBranchConditional
// CHECK: OpAccessChain %_ptr_ShaderRecordBufferKHR_float
#version 460
#extension GL_EXT_ray_tracing : require
layout(shaderRecordEXT) buffer Record { float gloss; };
layout(location = 0) rayPayloadInEXT float result;
void main() {
    float value = 1.0;
    if (gl_InstanceID == 3) value = gloss;
    result = value;
}
