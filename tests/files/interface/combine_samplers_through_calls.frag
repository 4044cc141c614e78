// RUN: --convert-to-sampled-image "0:0 0:1"
// RUN(SHARED): --convert-to-sampled-image=0:0
// A parameter changes type only if all the images that it is given do.
// CHECK:       OpLoad {{%\w+}} %given
// CHECK-NEXT:  OpImage {{%\w+}}
// SHARED:      OpLoad {{%\w+}} %given
// SHARED-NEXT: OpImageFetch
#version 450
#extension GL_EXT_nonuniform_qualifier : enable
layout(location = 0) flat in int which;
layout(location = 0) out vec4 color;
#extension GL_EXT_samplerless_texture_functions : enable
layout(binding = 0) uniform texture2D walls[2];
layout(binding = 1) uniform texture2D roof;
vec4 look(texture2D given) { return texelFetch(given, ivec2(0), 0); }
void main() { color = look(walls[which]) + look(roof); }
