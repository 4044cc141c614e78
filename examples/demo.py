"""Optimizes one of the bundled shaders and shows what changed. `make demo` sets up the tools and runs this.

Usage: python examples/demo.py [SHADER]
"""

import sys
import time
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

import pellucid  # noqa: E402
from support.lavapipe import assert_same_results  # noqa: E402
from support.shaders import compile_shader  # noqa: E402
from support.tools import disassemble, prefer_own_validator, validate  # noqa: E402

DEFAULT_SHADER = ROOT / "examples/programs/pbr_clustered.comp"
OUTPUT_FOLDER = ROOT / "build/demo"
ROWS = {
    "functions": "OpFunction",
    "calls": "OpFunctionCall",
    "blocks": "OpLabel",
    "local variables in memory": "OpVariable",
    "loads": "OpLoad",
    "stores": "OpStore",
    "phis": "OpPhi",
    "debug info: variables in memory": "DebugDeclare",
    "debug info: values of variables": "DebugValue",
}


def figures(text: str) -> dict[str, int]:
    """Count the instructions in the functions of a disassembled module."""
    counts: Counter[str] = Counter()
    for line in text[text.rindex("\n", 0, text.index(" = OpFunction ")) + 1 :].splitlines():
        words = line.split(" = ", 1)[-1].split()
        counts[words[3] if words[0] == "OpExtInst" else words[0]] += 1
    total = sum(count for name, count in counts.items() if not name.startswith(("Debug", "OpLine", "OpNoLine")))
    return {"instructions": total} | {row: counts[name] for row, name in ROWS.items()}


def save(name: str, module: bytes) -> dict[str, int]:
    text = disassemble(module)
    (OUTPUT_FOLDER / f"{name}.spv").write_bytes(module)
    (OUTPUT_FOLDER / f"{name}.spvasm").write_text(text, encoding="utf-8")
    return figures(text)


def main() -> None:
    shader = Path(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_SHADER
    prefer_own_validator()
    module = compile_shader(shader)
    start = time.perf_counter()
    output = pellucid.optimize(module, passes="-O")
    milliseconds = 1000 * (time.perf_counter() - start)

    OUTPUT_FOLDER.mkdir(parents=True, exist_ok=True)
    before, after = save("before", module), save("after", output)
    print(f"\n{shader.name}, compiled with full debug info, went through -O in {milliseconds:.0f} ms.\n")
    print(f"{'':34}{'before':>8}{'after':>8}")
    for row in before:
        print(f"  {row:32}{before[row]:8,}{after[row]:8,}")

    validate(output)
    print("\nspirv-val accepts the output.")
    assert_same_results(module, output, allow_rounding=True)
    print("Both modules compute the same results on lavapipe, a Vulkan driver.")
    print(f"Their binaries and assembly text are in {OUTPUT_FOLDER.relative_to(ROOT)}.")


if __name__ == "__main__":
    main()
