"""Families of GLSL compute shaders that grow linearly with N, each in a way that optimizers find hard."""

from collections.abc import Callable, Iterator

Lines = Iterator[str]
Family = Callable[[int], Lines]
HEADER = """#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Input { uint src[]; };
layout(set = 0, binding = 1) buffer Output { uint dst[]; };"""
BEGIN = ("void main() {", "uint id = gl_LocalInvocationIndex;", "uint x = src[id];")
END = ("dst[id] = x;", "}")


def word(k: int | str) -> str:
    return f"src[(id + {k}) & 4095]"


def call_tree(n: int) -> Lines:
    """N small functions, each called once."""
    for k in range(n, 0, -1):
        yield from (f"uint f{k}(uint a) {{", f"uint b = a * {2 * k + 1}u + (a >> 7);")
        yield from (f"b ^= f{child}(b);" for child in (2 * k, 2 * k + 1) if child <= n)
        yield from ("return b + a;", "}")
    yield from (*BEGIN, "x = f1(x);", *END)


def many_locals(n: int) -> Lines:
    """N locals live across N/10 branches."""
    yield from BEGIN
    yield from (f"uint v{k} = {word(k)};" for k in range(n))
    for k in range(0, n, 10):
        yield from (f"if ((v{k} & 1u) != 0u) {{", f"v{(k + 13) % n} += v{k} >> 3;", "}")
    yield from (f"x = x * 3u + v{k};" for k in range(n))
    yield from END


def wide_struct(n: int) -> Lines:
    """A struct of N members, copied through functions."""
    yield from ("struct Wide {", *(f"uint m{k};" for k in range(n)), "};")
    yield from ("Wide inner(Wide w) {", f"w.m0 += w.m{n - 1};", "return w;", "}")
    yield from ("Wide outer(Wide w) {", "Wide copy = inner(w);", f"copy.m{n // 2} ^= w.m0;", "return copy;", "}")
    yield from (*BEGIN, "Wide w;", *(f"w.m{k} = {word(k)};" for k in range(n)), "w = outer(w);")
    yield from (f"x = x * 3u + w.m{k};" for k in range(n))
    yield from END


def large_array(n: int) -> Lines:
    """A local array of N, stored to at constant indices."""
    yield from (*BEGIN, f"uint table[{n}];", *(f"table[{k}] = x + {k}u;" for k in range(n)))
    yield from (f"x = table[0] * table[{n // 2}] + table[{n - 1}];", *END)


def branch_chain(n: int) -> Lines:
    """N if/else statements in a row."""
    yield from BEGIN
    for k in range(n):
        yield from (f"if ((x & {1 << k % 32}u) != 0u) {{", f"x = x * 3u + {k}u;")
        yield from ("} else {", f"x ^= {word(k)};", "}")
    yield from END


def unrolled_loop(n: int) -> Lines:
    """A loop of N iterations to unroll; it is the output that grows."""
    yield from (*BEGIN, "uint carry = id;", f"[[unroll]] for (int k = 0; k < {n}; k++) {{")
    yield from (f"uint loaded = {word('k')};", "uint mixed = loaded ^ carry;", "carry = x >> 5;")
    yield from ("x = x * 3u + mixed;", "}", *END)


def deep_nesting(n: int) -> Lines:
    """N ifs inside one another, with 16 locals at each level. SPIR-V allows a depth of 1023."""
    yield from (*BEGIN, "uint v0 = x;")
    for level in range(0, 16 * n, 16):
        yield f"if (v{level} % 1021u != 0u) {{"
        yield from (f"uint v{k + 1} = v{k} * 3u + {word(k)};" for k in range(level, level + 16))
    for level in range(16 * n, 0, -16):
        yield from (f"x = x * 3u + v{level};", "}")
    yield from END


# Sizes at which `spirv-opt -O` is slow, but finishes.
USUAL_SIZES: dict[Family, int] = {
    call_tree: 600, many_locals: 1000, wide_struct: 600, large_array: 4000,
    branch_chain: 500, unrolled_loop: 450, deep_nesting: 80,
}  # fmt: skip


def shader_text(family: Family, n: int) -> str:
    return "\n".join([HEADER, *family(n), ""])
