#version 450
// A separable Gaussian blur that keeps edges, with chromatic aberration and a vignette.

layout(set = 0, binding = 0) uniform sampler2D scene;
layout(push_constant) uniform Settings { vec2 direction; float sigma; float aberration; } settings;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

const int RADIUS = 4;

float gaussian(float x, float sigma) {
    return exp(-(x * x) / (2.0 * sigma * sigma)) / (sqrt(2.0 * 3.14159265) * sigma);
}

float luma(vec3 c) { return dot(c, vec3(0.299, 0.587, 0.114)); }

vec3 split(vec2 at) {
    vec2 offset = (at - 0.5) * settings.aberration;
    vec3 c;
    c.r = texture(scene, vec2(at.x + offset.x, at.y + offset.y)).r;
    c.g = texture(scene, at).g;
    c.b = texture(scene, vec2(at.x - offset.x, at.y - offset.y)).b;
    return c;
}

void main() {
    vec2 texel = 1.0 / vec2(textureSize(scene, 0));
    vec3 center = split(uv);
    vec3 sum = vec3(0.0);
    float total = 0.0;
    for (int i = -RADIUS; i <= RADIUS; i++) {
        vec3 tap = texture(scene, uv + settings.direction * texel * float(i)).rgb;
        float weight = gaussian(float(i), settings.sigma) * gaussian(abs(luma(tap) - luma(center)), 0.2);
        sum += tap * weight;
        total += weight;
    }
    vec3 corners = vec3(0.0);
    corners += texture(scene, uv + vec2(-1.0, -1.0) * texel).rgb * 0.25;
    corners += texture(scene, uv + vec2(1.0, -1.0) * texel).rgb * 0.25;
    corners += texture(scene, uv + vec2(-1.0, 1.0) * texel).rgb * 0.25;
    corners += texture(scene, uv + vec2(1.0, 1.0) * texel).rgb * 0.25;
    vec2 fromCenter = uv * 2.0 - 1.0;
    float vignette = smoothstep(0.0, 1.0, 1.0 - 0.3 * dot(fromCenter, fromCenter));
    color = vec4(mix(sum / total, corners, 0.1) * vignette, 1.0);
}
