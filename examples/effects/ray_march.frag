#version 450
// Signed distance shapes with soft shadows and fog.

layout(push_constant) uniform Frame { vec2 resolution; float time; } frame;
layout(location = 0) out vec4 color;

mat2 rotation(float angle) { return mat2(cos(angle), -sin(angle), sin(angle), cos(angle)); }

float box(vec3 p, vec3 size) {
    vec3 q = abs(p) - size;
    return length(max(q, 0.0)) + min(max(q.x, max(q.y, q.z)), 0.0);
}

float torus(vec3 p, vec2 radii) { return length(vec2(length(p.xz) - radii.x, p.y)) - radii.y; }

float blend(float a, float b, float k) {
    float h = clamp(0.5 + 0.5 * (b - a) / k, 0.0, 1.0);
    return mix(b, a, h) - k * h * (1.0 - h);
}

float scene(vec3 p) {
    vec3 q = p - vec3(0.0, 1.0, 0.0);
    q.xz *= rotation(frame.time);
    float shapes = blend(box(q, vec3(0.5)), torus(q, vec2(0.9, 0.15)), 0.25);
    shapes = max(shapes, -(length(p - vec3(0.0, 1.4, 0.0)) - 0.45));
    return min(shapes, p.y + 0.0);
}

vec3 normalAt(vec3 p) {
    vec2 e = vec2(0.001, 0.0);
    return normalize(vec3(scene(p + e.xyy) - scene(p - e.xyy), scene(p + e.yxy) - scene(p - e.yxy),
                          scene(p + e.yyx) - scene(p - e.yyx)));
}

float shadow(vec3 origin, vec3 direction) {
    float light = 1.0, t = 0.02;
    for (int i = 0; i < 32; i++) {
        float d = scene(origin + direction * t);
        light = min(light, 8.0 * d / t);
        t += clamp(d, 0.02, 0.2);
        if (light < 0.001 || t > 6.0) break;
    }
    return clamp(light, 0.0, 1.0);
}

void main() {
    vec2 uv = (-frame.resolution.xy + 2.0 * gl_FragCoord.xy) / frame.resolution.y;
    vec3 eye = vec3(4.0 * cos(0.1 * frame.time), 2.0, 4.0 * sin(0.1 * frame.time));
    vec3 forward = normalize(vec3(0.0, 1.0, 0.0) - eye);
    vec3 right = normalize(cross(forward, vec3(0.0, 1.0, 0.0)));
    vec3 direction = normalize(uv.x * right + uv.y * cross(right, forward) + 1.5 * forward);
    float t = 0.0;
    for (int i = 0; i < 96; i++) {
        float d = scene(eye + t * direction);
        if (abs(d) < 0.001 || t > 20.0) break;
        t += d;
    }
    vec3 c = vec3(0.6, 0.7, 0.9) - direction.y * 0.5;
    if (t < 20.0) {
        vec3 p = eye + t * direction, n = normalAt(p), sun = normalize(vec3(0.6, 0.7, -0.4));
        float checker = mod(floor(p.x) + floor(p.z), 2.0);
        float diffuse = clamp(dot(n, sun), 0.0, 1.0) * shadow(p, sun);
        float specular = pow(max(dot(reflect(-sun, n), -direction), 0.0), 16.0);
        vec3 lit = vec3(0.3 + 0.1 * checker) * (diffuse * vec3(1.0, 0.9, 0.7) + vec3(0.5 + 0.5 * n.y)) + specular;
        c = mix(lit, c, 1.0 - exp(-0.002 * t * t * t));
    }
    color = vec4(pow(c, vec3(1.0 / 2.2)), 1.0);
}
