// RUN: --trim-capabilities
// Bytes in a BufferBlock are in the Uniform storage class, which StorageBuffer8BitAccess does not cover.
// CHECK: OpCapability UniformAndStorageBuffer8BitAccess
// CHECK: BufferBlock
#version 450
#extension GL_EXT_shader_8bit_storage : require
layout(binding = 0) buffer Data { uint8_t bytes[]; };
void main() { bytes[0] = uint8_t(uint(bytes[1]) + 1u); }
