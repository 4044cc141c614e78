#version 450
// Clouds from value noise, with a warped domain and a cell pattern.

layout(push_constant) uniform Frame { vec2 resolution; float time; } frame;
layout(location = 0) out vec4 color;

float hash(vec2 p) { return fract(sin(dot(p, vec2(127.1, 311.7))) * 43758.5453); }

vec2 hash2(vec2 p) {
    return vec2(fract(sin(p.x * 12.9 + p.y * 78.2) * 43758.5), fract(sin(p.x * 39.3 + p.y * 11.1) * 43758.5));
}

float valueNoise(vec2 p) {
    vec2 i = floor(p);
    vec2 f = p - i;
    vec2 u = f * f * (3.0 - 2.0 * f);
    return mix(mix(hash(i + vec2(0.0, 0.0)), hash(i + vec2(1.0, 0.0)), u.x),
               mix(hash(i + vec2(0.0, 1.0)), hash(i + vec2(1.0, 1.0)), u.x), u.y);
}

float clouds(vec2 p) {
    mat2 turn = mat2(cos(0.5), sin(0.5), -sin(0.5), cos(0.5));
    float sum = 0.0, amplitude = 0.5;
    for (int octave = 0; octave < 5; octave++) {
        sum += amplitude * valueNoise(p);
        p = turn * p * 2.0 + vec2(100.0);
        amplitude *= 0.5;
    }
    return sum;
}

float cells(vec2 p) {
    float nearest = 8.0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++) {
            vec2 cell = vec2(float(x), float(y));
            vec2 point = 0.5 + 0.5 * sin(frame.time + 6.2831 * hash2(floor(p) + cell));
            nearest = min(nearest, length(cell + point - fract(p)));
        }
    return nearest;
}

void main() {
    vec2 p = vec2(gl_FragCoord.x / frame.resolution.x, gl_FragCoord.y / frame.resolution.y);
    p.x *= frame.resolution.x / frame.resolution.y;
    vec2 warp = vec2(clouds(p * 3.0 + 0.1 * frame.time), clouds(p * 3.0 + vec2(5.2, 1.3)));
    float f = clouds(p + 4.0 * warp);
    vec3 c = mix(vec3(0.1, 0.6, 0.7), vec3(0.7, 0.7, 0.5), clamp(f * f * 4.0, 0.0, 1.0));
    c = mix(c, vec3(0.0, 0.0, 0.2), clamp(length(warp), 0.0, 1.0));
    c += vec3(1.0) * (1.0 - smoothstep(0.0, 0.1, cells(p * 5.0)));
    color = vec4(c * vec3(f), 1.0);
}
