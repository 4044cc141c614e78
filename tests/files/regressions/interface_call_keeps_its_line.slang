// Slang calls through functions that have no debug info. They keep their frames, and main keeps its line.
// COMPILE: -g2
// RUN: -O
// PROMISES
// CHECK: DebugInlinedAt %uint_23
interface IShape { uint area(uint scale); }
struct Square : IShape {
    uint side;
    uint area(uint scale) { return side * side * scale; }
}
struct Strip : IShape {
    uint length;
    uint area(uint scale) { return length + scale; }
}
RWStructuredBuffer<uint> words;

[numthreads(1, 1, 1)]
void main() {
    IShape shape;
    if (words[0] % 2 == 0) shape = Square(words[1]);
    else shape = Strip(words[1]);
    uint scale = words[2];
    words[3] = shape.area(scale);
}
