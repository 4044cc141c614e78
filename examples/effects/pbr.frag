#version 450
// Metallic-roughness shading with a normal map and four point lights.

layout(set = 0, binding = 0) uniform sampler2D albedoMap;
layout(set = 0, binding = 1) uniform sampler2D normalMap;
layout(set = 0, binding = 2) uniform sampler2D surfaceMap;
layout(set = 0, binding = 3) uniform Lights { vec4 position[4]; vec4 color[4]; vec4 eye; } lights;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tangent;
layout(location = 3) in vec2 uv;
layout(location = 0) out vec4 color;

const float PI = 3.14159265359;

float distribution(vec3 N, vec3 H, float roughness) {
    float a = roughness * roughness;
    float a2 = a * a;
    float NdotH = max(dot(N, H), 0.0);
    float d = NdotH * NdotH * (a2 - 1.0) + 1.0;
    return a2 / (PI * d * d);
}

float masking(float cosine, float roughness) {
    float k = (roughness + 1.0) * (roughness + 1.0) / 8.0;
    return cosine / (cosine * (1.0 - k) + k);
}

vec3 fresnel(float cosine, vec3 F0) { return F0 + (1.0 - F0) * pow(clamp(1.0 - cosine, 0.0, 1.0), 5.0); }

void main() {
    vec3 albedo = pow(texture(albedoMap, uv).rgb, vec3(2.2));
    float occlusion = texture(surfaceMap, uv).r;
    float roughness = texture(surfaceMap, uv).g;
    float metallic = texture(surfaceMap, uv).b;
    vec3 T = normalize(tangent.xyz), N = normalize(normal);
    N = normalize(mat3(T, cross(N, T) * tangent.w, N) * (texture(normalMap, uv).xyz * 2.0 - 1.0));
    vec3 V = normalize(lights.eye.xyz - position);
    vec3 F0 = mix(vec3(0.04), albedo, metallic);
    vec3 outgoing = vec3(0.0);
    for (int i = 0; i < 4; ++i) {
        vec3 L = normalize(lights.position[i].xyz - position);
        vec3 H = normalize(V + L);
        float range = length(lights.position[i].xyz - position);
        vec3 radiance = lights.color[i].rgb * (1.0 / (range * range));
        float NdotV = max(dot(N, V), 0.0), NdotL = max(dot(N, L), 0.0);
        vec3 F = fresnel(max(dot(H, V), 0.0), F0);
        vec3 specular = distribution(N, H, roughness) * masking(NdotV, roughness) * masking(NdotL, roughness) * F;
        vec3 diffuse = (vec3(1.0) - F) * (1.0 - metallic);
        outgoing += (diffuse * albedo / PI + specular / (4.0 * NdotV * NdotL + 0.0001)) * radiance * NdotL;
    }
    vec3 c = vec3(0.03) * albedo * occlusion + outgoing;
    color = vec4(pow(c / (c + vec3(1.0)), vec3(1.0 / 2.2)), 1.0);
}
