"""Random code on the components of vectors gives the same words on lavapipe after -O."""

import random

import pytest

import pellucid
from support.lavapipe import assert_same_results
from support.tools import compile_source, validate

STATEMENTS = 24
# Every float stays a small multiple of a half, so that no reordering by the driver can round differently.
FLOAT_FORMS = ["({} + {})", "({} - {})", "({} * {})", "min({}, {})", "abs({}) - {}", "({0} < {1} ? {0} : 2.0)"]
INTEGER_FORMS = ["({} + {})", "({} - {})", "({} * {})", "({} ^ {})", "({} >> ({} & 7))", "max({}, {})"]


def statement(generator: random.Random, is_float: bool) -> str:
    forms, scalar, vector = (FLOAT_FORMS, "float", "vec") if is_float else (INTEGER_FORMS, "int", "ivec")
    first, second = ("f", "g") if is_float else ("a", "b")
    count = generator.choice([2, 3, 4])

    def column(depth: int) -> list[str]:
        choice = generator.random()
        if depth > 0 and choice < 0.8:
            form, lefts = generator.choice(forms), column(depth - 1)
            lanes = [f"({form.format(*pair)})" for pair in zip(lefts, column(depth - 1))]
            return [left if generator.random() < 0.15 else lane for left, lane in zip(lefts, lanes)]
        if choice < 0.3:
            return [f"{scalar}({generator.randint(1, 5)})" for _ in range(count)]
        name = generator.choice([first, second])
        return [f"{name}.{lane}" for lane in generator.choice(["xyzw", "xyzw", "wzyx", "yyyy"])[:count]]

    lanes = column(2)
    whole = f"{vector}{count}"
    value = generator.choice(
        [
            f"{whole}({', '.join(lanes)})",
            f"{whole}({', '.join(lanes)}) * {whole}({second}.z)",
            f"{whole}({lanes[0]}) - {whole}({lanes[1]})",
            f"{whole}({' + '.join(lanes)})",
            f"{whole}({' ^^ '.join(f'{lane} < 3' for lane in lanes)})",
        ]
    )
    weights = f"ivec{count}({', '.join(['1', '101', '10007', '1000003'][:count])})"
    return f"{{ ivec{count} v = ivec{count}({value} * 2) * {weights}; results[at++] = v.x + v.y + v[{count - 1}]; }}"


@pytest.mark.parametrize("seed", range(8))
def test_results_stay(seed: int) -> None:
    generator = random.Random(seed)
    body = "\n".join(statement(generator, index % 2 == 0) for index in range(STATEMENTS))
    module = compile_source(f"""#version 450
        layout(local_size_x = 16) in;
        layout(binding = 0) buffer Input {{ ivec4 words[]; }};
        layout(binding = 1) buffer Output {{ int results[]; }};
        void main() {{
            uint i = gl_LocalInvocationIndex, at = i * {STATEMENTS};
            ivec4 a = words[i], b = words[i + 16];
            vec4 f = vec4(a >> 28) * 0.5, g = vec4(b >> 28);
            {body}
        }}""")
    optimized = pellucid.optimize(module)
    validate(optimized)
    assert_same_results(module, optimized)
