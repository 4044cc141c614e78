"""Runs compute shaders on lavapipe, Mesa's Vulkan driver for the CPU.

The driver lives in a worker process that is reused, so a crash or a hang fails one test and no more.
"""

import atexit
import math
import os
import pickle
import random
import select
import struct
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.tools import ToolError, prefixes

BUFFER_WORDS = 4096
TIMEOUT_SECONDS = 120
INPUT, OUTPUT = (0, 0), (0, 1)

Binding = tuple[int, int]  # A descriptor set, and a binding in it.


@dataclass(frozen=True)
class Result:
    buffers: dict[Binding, list[int]]
    pipeline_seconds: float
    dispatch_seconds: list[float]  # The first includes making machine code, which lavapipe puts off until then.

    @property
    def output(self) -> list[int]:
        return self.buffers[OUTPUT]


class Worker:
    def __init__(self, script: str) -> None:
        self.script = Path(__file__).with_name(script)
        self.process: subprocess.Popen[bytes] | None = None

    def ask(self, request: dict[str, Any], timeout: float) -> Any:
        process = self.process = self.process or self.start()
        assert process.stdin
        assert process.stdout
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            if not select.select([process.stdout], [], [], timeout)[0]:
                raise ToolError(f"the shader did not finish on lavapipe in {timeout} seconds")
            return pickle.load(process.stdout)
        except (EOFError, BrokenPipeError):
            status = process.wait()
            self.stop()
            raise ToolError(f"lavapipe's process ended with status {status}") from None
        except BaseException:
            self.stop()
            raise

    def start(self) -> subprocess.Popen[bytes]:
        for prefix in prefixes():
            for driver in prefix.glob("share/vulkan/icd.d/lvp_icd*.json"):
                # The shader cache would hide the time that creating a pipeline takes.
                environment = os.environ | {"VK_DRIVER_FILES": str(driver), "MESA_SHADER_CACHE_DISABLE": "true"}
                command = [sys.executable, self.script, prefix / "lib/libvulkan.so.1"]
                return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        raise ToolError("lavapipe is neither in .tools nor in $PELLUCID_TOOLS; run `make tools`")

    def stop(self) -> None:
        if self.process is not None:
            with suppress(BrokenPipeError), self.process:
                self.process.kill()
            self.process = None


WORKER = Worker("vulkan_worker.py")
atexit.register(WORKER.stop)


def seeded_words(seed: int, count: int = BUFFER_WORDS) -> list[int]:
    generator = random.Random(seed)
    return [generator.getrandbits(32) for _ in range(count)]


def run_compute(
    module: bytes,
    *,
    seed: int = 1,
    buffers: Mapping[Binding, Sequence[int]] | None = None,
    uniforms: Mapping[Binding, Sequence[int]] | None = None,
    push_constants: bytes = b"",
    specialization: Mapping[int, bytes] | None = None,
    groups: tuple[int, int, int] = (1, 1, 1),
    dispatches: int = 1,
    entry_point: str = "main",
    timeout: float = TIMEOUT_SECONDS,
) -> Result:
    """Dispatch a shader, and return what its storage buffers then hold.

    By default binding 0 holds seeded words and binding 1 zeros. `buffers` and `uniforms` add to those or replace
    them. `specialization` gives the bytes of a constant by its SpecId.
    """
    contents = {INPUT: seeded_words(seed), OUTPUT: [0] * BUFFER_WORDS, **(buffers or {}), **(uniforms or {})}
    request = {
        "module": module,
        "buffers": {binding: struct.pack(f"{len(words)}I", *words) for binding, words in contents.items()},
        "uniforms": set(uniforms or {}),
        "push_constants": push_constants,
        "specialization": dict(specialization or {}),
        "groups": groups,
        "dispatches": dispatches,
        "entry_point": entry_point,
    }
    after, pipeline_seconds, dispatch_seconds = WORKER.ask(request, timeout)
    words = {binding: memoryview(data).cast("I").tolist() for binding, data in after.items()}
    return Result(words, pipeline_seconds, dispatch_seconds)


def are_close_floats(first: int, second: int) -> bool:
    """Whether two words differ as rounding makes floats differ. Small integers read as denormals, and never do."""
    if not all(0 < word >> 23 & 0xFF < 0xFF for word in (first, second)):
        return False
    return math.isclose(*struct.unpack("2f", struct.pack("2I", first, second)), rel_tol=1e-4)


def assert_same_results(before: bytes, after: bytes, *, allow_rounding: bool = False, **options: Any) -> None:
    """Run both modules, and compare every buffer. `options` are those of `run_compute`."""
    expected, actual = run_compute(before, **options), run_compute(after, **options)
    assert any(expected.output), "the shader wrote nothing but zeros, so comparing its results proves nothing"
    differences = [
        f"buffer {binding}, word {index}: {first:#010x} became {second:#010x}"
        for binding, words in expected.buffers.items()
        for index, (first, second) in enumerate(zip(words, actual.buffers[binding], strict=True))
        if first != second and not (allow_rounding and are_close_floats(first, second))
    ]
    if differences:
        raise AssertionError("\n".join([f"{len(differences)} words differ on lavapipe:", *differences[:8]]))
