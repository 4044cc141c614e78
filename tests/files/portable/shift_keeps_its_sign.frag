// RUN: -O
// ENV: vulkan1.0
// TRANSLATE: naga
// CHECK: OpShiftLeftLogical
#version 450
layout(location = 0) flat in ivec2 cell;
layout(location = 0) out uint key;
void main() { key = (uint(cell.x) & 255u) | (uint(cell.y) << 8); }
