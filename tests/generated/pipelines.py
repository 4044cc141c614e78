"""Makes graphics pipelines whose varyings are of every shape, and tests that linking them keeps the promises.

`check` judges each one, and lavapipe draws it before and after.
"""

import argparse
import sys
from random import Random
from typing import NamedTuple

import pellucid
from pellucid.cli.check import make_parser, make_pipeline_checker
from support.drawing import assert_same_pixels
from support.tools import compile_source

ORDERS = ["vert frag", "vert geom frag", "vert tesc tese frag", "mesh frag", "vert frag", "vert tesc tese geom frag"]
FLAGS = ["-O", "-Os", "-O --preserve-interface", "-O", "-Og"]
LAYOUTS = {
    "vert": "layout(location = 0) in vec4 p; layout(location = 1) in vec4 q;",
    "tesc": "layout(vertices = 3) out;",
    "tese": "layout(triangles) in;",
    "geom": "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;",
    "mesh": "layout(local_size_x = 3) in; layout(triangles, max_vertices = 3, max_primitives = 3) out;",
    "frag": "layout(location = 0) out vec4 color;",
}
# Where `i` is the vertex, `p` and `q` are two values that differ between vertices, and `#` stands for the stores.
BODIES = {
    "vert": "gl_Position = vec4(p.xy, 0.5, 1.5 + p.w * 0.4); #",
    "tesc": "#define i gl_InvocationID\nvec4 p = gl_in[i].gl_Position, q = p.wzyx; gl_out[i].gl_Position = p; #"
    "gl_TessLevelOuter = float[](2.0, 2.0, 2.0, 2.0); gl_TessLevelInner = float[](2.0, 2.0);",
    "tese": "int i = int(gl_TessCoord.x * 2.9); vec4 q = gl_TessCoord.xyzx;"
    "vec4 p = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * q.xyz; gl_Position = p; #",
    "geom": "for (int i = 0; i < 3; i++) { vec4 p = gl_in[i].gl_Position, q = p.wzyx;"
    "gl_Position = p; # EmitVertex(); }",
    "mesh": "SetMeshOutputsEXT(3, 3); uint i = gl_LocalInvocationIndex; vec4 q = scale.yxwz * float(i + 1);"
    "vec4 p = vec4(vec2(i & 1, i >> 1) * 1.8 - 0.9, 0.5, 1.0 + 0.1 * i); gl_MeshVerticesEXT[i].gl_Position = p;"
    "gl_PrimitiveTriangleIndicesEXT[i] = uvec3(0, 1, 2); #",
    "frag": "vec4 p = gl_FragCoord * 0.01, q = scale; #",
}


class Vector(NamedTuple):
    """`@` in its name stands for the index of the vertex."""

    name: str
    scalar: str
    count: int

    @property
    def type(self) -> str:
        return self.scalar if self.count == 1 else f"{self.scalar[0].strip('f')}vec{self.count}"


def make_interface(random: Random, producer: str, consumer: str) -> tuple[list[str], list[Vector]]:
    """In a declaration, `@` stands for the array of vertices and `#` for `in` or `out`."""
    declarations, vectors, location = [], [], 0
    for number in range(random.randint(2, 6)):
        name, scalar = f"{producer}{number}", random.choice(["float"] * 5 + ["int", "uint"])
        vector, at = Vector("", scalar, random.randint(1, 4)), "@"
        smooth = random.choice(["", "", "", "", "flat", "noperspective", "centroid"]) if scalar == "float" else "flat"
        marks = f"{smooth if consumer == 'frag' else ''} {random.choice([''] * 7 + ['mediump'])}"
        shape = random.choice(["plain"] * 5 + ["array", "block", "components", "matrix"])
        if producer == "tesc" and random.random() < 0.3:
            marks, at, shape = "patch", "", "plain"
        elif producer == "mesh" and random.random() < 0.3:
            marks, shape = "perprimitiveEXT flat", "plain"
        elif shape == "plain" and random.random() < 0.08:
            marks = f"invariant {marks}"
        start = f"layout(location = {location})"
        if shape == "plain":
            declarations.append(f"{start} {marks} # {vector.type} {name}{at};")
            vectors.append(vector._replace(name=name + at))
        elif shape in ("array", "matrix"):
            vector = Vector("", "float", max(vector.count, 2)) if shape == "matrix" else vector
            declared = f"mat2x{vector.count} {name}@" if shape == "matrix" else f"{vector.type} {name}@[2]"
            declarations.append(f"{start} {marks} # {declared};")
            vectors += [vector._replace(name=f"{name}@[{index}]") for index in range(2)]
        elif shape == "block":
            declarations.append(f"{start} # Block{name} {{ {marks} {vector.type} a; vec2 b; }} {name}@;")
            vectors += [vector._replace(name=f"{name}@.a"), Vector(f"{name}@.b", "float", 2)]
        else:
            for component, count in ((0, random.randint(1, 2)), (2, random.randint(1, 2))):
                vectors.append(part := Vector(f"{name}_{component}@", scalar, count))
                declarations.append(
                    f"layout(location = {location}, component = {component}) {marks} # {part.type} {part.name};"
                )
        location += 2
    return declarations, vectors


def make_stores(random: Random, kind: str, given: list[Vector], wanted: list[Vector]) -> str:
    def read(vector: Vector, index: str) -> str:
        lane = f".{random.choice('xyzw'[: vector.count])}" * (vector.count > 1)
        return f"float({vector.name.replace('@', index)}{lane})"

    index, own = "[i]" * (kind != "frag"), "[i]" * (kind in ("tesc", "mesh"))
    pool = [read(vector, index) for vector in given for _ in range(random.choice([0, 1, 2]))]
    if kind == "frag":
        return f"color = q + vec4({', '.join(' + '.join(['p.x', *pool[lane::4]]) for lane in range(4))});"
    pool += [
        random.choice(["p.x", "q.y", "sin(p.z)", "p.y * scale.x", "0.5", "2.0", "scale.z", "gain"]) for _ in range(4)
    ]

    def value(vector: Vector) -> str:
        lanes = [random.choice(pool) for _ in range(vector.count)]
        return f"{vector.type}({', '.join(each if vector.scalar == 'float' else f'abs({each})' for each in lanes)})"

    lines = []
    for vector in wanted:
        target, is_for_patch = vector.name.replace("@", own), "@" not in vector.name
        lines.append(f"{'if (i == 0) ' * is_for_patch}{target} = {value(vector)};")
        if not is_for_patch and random.random() < 0.2:
            lines.append(f"if (q.x > 0.3) {target}{'.x' * (vector.count > 1)} = {value(vector._replace(count=1))};")
        if not is_for_patch and kind != "mesh" and random.random() < 0.15:
            pool.append(read(vector, own))
    return "\n".join(lines)


def make_sources(number: int) -> dict[str, str]:
    random, kinds = Random(number), ORDERS[number % len(ORDERS)].split()
    seams = [([], []), *(make_interface(random, *pair) for pair in zip(kinds, kinds[1:])), ([], [])]
    sources = {}
    for kind, (inputs, given), (outputs, wanted) in zip(kinds, seams, seams[1:]):
        lines = ["#version 460", "#extension GL_EXT_mesh_shader : enable" * ("mesh" in kinds), LAYOUTS[kind]]
        lines += [
            "layout(binding = 0) uniform Settings { vec4 scale; }; layout(constant_id = 0) const float gain = 1.5;"
        ]
        lines += [
            each.replace("#", "in").replace("@", "[]" * (kind != "frag")).replace("invariant", "") for each in inputs
        ]
        lines += [each.replace("#", "out").replace("@", "[]" * (kind in ("tesc", "mesh"))) for each in outputs]
        start, _, end = BODIES[kind].rpartition("#")
        sources[kind] = "\n".join(
            [*lines, "void main() {", start, make_stores(random, kind, given, wanted), end, "}\n"]
        )
    return sources


def assert_promises_hold(number: int, steers: bool = True) -> None:
    sources, flags = make_sources(number), FLAGS[number % len(FLAGS)]
    modules = [compile_source(text, f".{kind}", ["-gVS"]) for kind, text in sources.items()]
    linked = pellucid.optimize_pipeline(modules, f"{flags} --validate --target-env=vulkan1.2")
    checker = make_pipeline_checker(
        list(sources), modules, make_parser().parse_args(["--seeds=2", *["--no-steering"] * (not steers)])
    )
    for kind, findings in zip(sources, checker.check([*flags.split(), "--skip-validation"])):
        assert not findings.verdict.faults, f"{kind}: {findings.verdict.faults[0]}"
        assert not findings.verdict.gaps, f"{kind}: {findings.verdict.gaps[0]}"
    assert_same_pixels(modules, linked)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m generated.pipelines", description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=100)
    options, failures = parser.parse_args(), 0
    for number in range(options.first, options.first + options.count):
        try:
            assert_promises_hold(number)
        except (AssertionError, pellucid.PellucidError) as error:
            failures += 1
            print(
                f"pipeline {number}: {error}",
                *make_sources(number).values() if options.count == 1 else (),
                sep="\n",
                flush=True,
            )
    print(f"{failures} of {options.count} pipelines failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
