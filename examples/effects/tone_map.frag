#version 450
// Exposure, white balance, a filmic curve, colour grading in HSV and dithering.

layout(set = 0, binding = 0) uniform sampler2D scene;
layout(set = 0, binding = 1) uniform Grade { vec4 balance; float exposure; float saturation; float hue; int curve; } grade;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

vec3 aces(vec3 x) { return clamp((x * (2.51 * x + 0.03)) / (x * (2.43 * x + 0.59) + 0.14), 0.0, 1.0); }

vec3 hable(vec3 x) {
    float A = 0.15, B = 0.50, C = 0.10, D = 0.20, E = 0.02, F = 0.30;
    return ((x * (A * x + C * B) + D * E) / (x * (A * x + B) + D * F)) - E / F;
}

vec3 toHsv(vec3 c) {
    vec4 K = vec4(0.0, -1.0 / 3.0, 2.0 / 3.0, -1.0);
    vec4 p = mix(vec4(c.bg, K.wz), vec4(c.gb, K.xy), step(c.b, c.g));
    vec4 q = mix(vec4(p.xyw, c.r), vec4(c.r, p.yzx), step(p.x, c.r));
    float d = q.x - min(q.w, q.y);
    return vec3(abs(q.z + (q.w - q.y) / (6.0 * d + 1e-10)), d / (q.x + 1e-10), q.x);
}

vec3 fromHsv(vec3 c) {
    vec4 K = vec4(1.0, 2.0 / 3.0, 1.0 / 3.0, 3.0);
    vec3 p = abs(fract(c.xxx + K.xyz) * 6.0 - K.www);
    return c.z * mix(K.xxx, clamp(p - K.xxx, 0.0, 1.0), c.y);
}

float encode(float x) { return mix(1.055 * pow(x, 1.0 / 2.4) - 0.055, x * 12.92, step(x, 0.0031308)); }

void main() {
    vec4 texel = texture(scene, uv);
    vec3 c = texel.rgb * exp2(grade.exposure);
    c.r *= grade.balance.r;
    c.g *= grade.balance.g;
    c.b *= grade.balance.b;
    if (grade.curve == 0) c = aces(c);
    else if (grade.curve == 1) c = hable(c * 2.0) / hable(vec3(11.2));
    else c = c / (c + vec3(1.0));
    vec3 hsv = toHsv(c);
    hsv.x += grade.hue;
    hsv.y *= grade.saturation;
    c = fromHsv(hsv);
    c = vec3(encode(c.r), encode(c.g), encode(c.b));
    float noise = fract(52.9829189 * fract(dot(gl_FragCoord.xy, vec2(0.06711056, 0.00583715))));
    c += vec3(noise - 0.5) / 255.0;
    color.rgb = min(max(c, vec3(0.0)), vec3(1.0));
    color.a = texel.a;
}
