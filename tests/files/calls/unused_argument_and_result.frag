// A function that stays called loses what it never needs, and the fetch behind the argument goes with its binding.
// COMPILE: -gVS
// RUN: -Os
// PROMISES
// CHECK-NOT: OpDecorate %unused Binding
// CHECK: OpDecorate %used Binding 0
// CHECK-NOT: OpDecorate %unused Binding
// CHECK-COUNT-3: OpFunctionCall %void %shade_vf4_vf4_ {{%\w+$}}
// CHECK: %shade_vf4_vf4_ = OpFunction %void
// CHECK-NEXT: %base = OpFunctionParameter
// CHECK-NEXT: OpLabel
#version 450
layout(binding = 0) uniform sampler2D used;
layout(binding = 1) uniform sampler2D unused;
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 color;

float shade(vec4 detail, vec4 base) {
    color += sin(base) * cos(base.yzwx) + exp(base.zwxy) * log(abs(base.wxyz) + 1.0) + fract(base * base.x) * base.y;
    color *= tan(base.xxyy) + floor(base.zzww * 3.0) - step(base, base.wzyx);
    return color.x * base.y;
}

void main() {
    color = vec4(0.0);
    shade(texture(unused, place), texture(used, place));
    shade(texture(unused, place.yx), texture(used, place.yx));
    shade(texture(unused, -place), texture(used, -place));
}
