// RUN: --amd-ext-to-khr
// ENV: vulkan1.1
// Ballot instructions become subgroup ones, whose built-in inputs join the interface as Flat.
#version 450
#extension GL_AMD_shader_ballot : require
#extension GL_AMD_gcn_shader : require
#extension GL_ARB_gpu_shader_int64 : require
layout(location = 0) in vec2 value;
layout(location = 0) out vec2 result;

// CHECK-NOT: OpCapability Groups
// CHECK-NOT: SPV_AMD
// CHECK: OpEntryPoint Fragment %main "main" %result %value %SubgroupLocalInvocationId
// CHECK: OpDecorate %SubgroupLocalInvocationId Flat
void main() {
    // CHECK: OpGroupNonUniformBallot %v4uint %uint_3 %true
    // CHECK: OpGroupNonUniformShuffle %v2float
    result = swizzleInvocationsAMD(value, uvec4(1, 0, 3, 2));
    // CHECK: OpGroupNonUniformFAdd
    // CHECK: OpGroupNonUniformFMin
    result += addInvocationsNonUniformAMD(value) + minInvocationsAMD(value);
    // CHECK: OpReadClockKHR %ulong %uint_3
    // CHECK: OpBitCount %uint
    result.x += float(mbcntAMD(timeAMD()));
}
