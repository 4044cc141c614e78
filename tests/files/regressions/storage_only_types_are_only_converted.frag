// RUN: -O
// RUN: -Os
// RUN: --ssa-rewrite --redundancy-elimination --merge-return --loop-unroll
// Without Float16, Int16 and Int8, narrow values may only be loaded, stored and converted.
// CHECK: OpCapability StorageBuffer16BitAccess
#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
layout(binding = 0) uniform U { f16vec4 tint; f16vec4 other; float16_t a; float16_t b; float16_t c; int count; } u;
layout(binding = 1) buffer B { f16vec2 pair; f16vec2 splat; u8vec2 bytes; float16_t one; float16_t two; uint16_t small; float16_t many[]; } b;
layout(binding = 2) uniform Shade { f16vec4 shade; };
layout(location = 1) in vec4 wide;
layout(location = 0) out vec4 color;
layout(location = 1) out vec3 scaled;

float search() {
    for (int i = 0; i < u.count; i++) {
        if (wide.x > float(i)) return 1.0;
        if (float(b.many[3]) * float(u.c) > float(i)) break;
        if (i > 100) return 2.0;
    }
    return float(u.c);
}

float unrolled() {
    float sum = 0.0;
    [[unroll]] for (int i = 0; i < 3; i++) {
        b.two = float16_t(sum);
        sum += float(b.many[i]);
        if (sum > 4.0) { break; }
    }
    return sum + float(b.two);
}

float leavesEarly() {
    float sum = 0.0;
    [[unroll]] for (int i = 0; ; i++) {
        b.one = float16_t(sum);
        if (i == 2) break;
        if (sum > wide.y) break;
        sum += wide.z;
    }
    return float(b.one);
}

float returnsEarly() {
    for (int i = 0; ; i++) {
        if (wide.w > float(i)) return 1.0;
        b.two = float16_t(float(u.b) + wide.x);
        if (i > u.count) break;
    }
    return float(u.b);
}

void main() {
    b.splat = f16vec2(vec2(wide.w));
    color.x = float(u.tint.x) + float(u.tint.y) + float(shade.x) * float(shade.z);
    color.y = vec4(u.other).z + search() + search() + unrolled() + leavesEarly() + returnsEarly() * returnsEarly();
    b.pair.x = float16_t(wide.x);
    b.pair.y = float16_t(wide.y);
    b.bytes.x = uint8_t(uint(wide.z));
    b.bytes.y = uint8_t(uint(wide.w));
    scaled = vec3(float(u.a), float(u.b), float(u.c)) * 2.0;
    float known = 2.0;
    b.one = float16_t(known);
    color.z = float(uint(b.small));
    float unset;
    b.many[0] = float16_t(unset);
    b.many[1] = float16_t(wide.x > 0.0 ? 1.0 : 3.0);
    b.small = uint16_t(uint(b.small) + 1u);
    b.many[2] = float16_t(-float(u.a));
}
