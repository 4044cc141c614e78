// RUN: -O
// ENV: vulkan1.2
// `turn` is uniform only inside the loop.
#version 460
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_EXT_maximal_reconvergence : require
layout(local_size_x = 64) in;
layout(binding = 0) uniform sampler2D maps[8];
layout(binding = 1) buffer Work { uint pick[64]; vec4 result[64]; };
void main() [[maximally_reconverges]] {
    uint me = gl_LocalInvocationIndex;
    uint mine = pick[me];
    vec4 texel;
    for (;;) {
        uint turn = subgroupBroadcastFirst(mine);
        if (turn != mine)
            continue;
        texel = textureLod(maps[turn], vec2(0.5), 0.0);
        break;
    }
    result[me] = texel;
}
// CHECK: OpLoopMerge [[AFTER:%\w+]]
// CHECK: OpImageSampleExplicitLod
// CHECK: [[AFTER]] = OpLabel
