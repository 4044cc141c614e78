// RUN: --trim-capabilities
// ENV: vulkan1.1
// Every capability here is used, though for some only a rule of the specification says so.
#version 450
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_image_load_formatted : require
#extension GL_KHR_shader_subgroup_clustered : require
layout(binding = 0) uniform Halves { float16_t scale; };
layout(binding = 1) buffer Bytes { uint8_t level; };
layout(binding = 2) uniform image2DMSArray picture;
layout(location = 0) in float weight;
layout(location = 0) out vec4 colour;

// CHECK-DAG: OpCapability Geometry
// CHECK-DAG: OpCapability ImageMSArray
// CHECK-DAG: OpCapability InterpolationFunction
// CHECK-DAG: OpCapability StorageImageReadWithoutFormat
// CHECK-DAG: OpCapability GroupNonUniformClustered
// CHECK-DAG: OpCapability UniformAndStorageBuffer16BitAccess
// CHECK-DAG: OpCapability StorageBuffer8BitAccess
// CHECK-DAG: OpExtension "SPV_KHR_8bit_storage"
void main() {
    colour = imageLoad(picture, ivec3(gl_PrimitiveID), int(uint(level))) * float(scale);
    colour.x += subgroupClusteredAdd(interpolateAtCentroid(weight), 4);
}
