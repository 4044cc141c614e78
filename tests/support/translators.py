"""The translators that stand between SPIR-V and Metal, Direct3D, OpenGL or the web: SPIRV-Cross and naga."""

import atexit
import re
import struct

from support.lavapipe import BUFFER_WORDS, Worker, run_compute, seeded_words
from support.tools import ToolError, compile_source, disassemble, run_tool

TIMEOUT_SECONDS = 60
STAGES = {0: ".vert", 1: ".tesc", 2: ".tese", 3: ".geom", 4: ".frag", 5: ".comp"}
BUFFERS = [seeded_words(1), [0] * BUFFER_WORDS, seeded_words(2), [0] * BUFFER_WORDS]
NAGA = Worker("naga_worker.py")
atexit.register(NAGA.stop)


def stage_of(module: bytes) -> str:
    words, at = memoryview(module).cast("I"), 5
    while words[at] & 0xFFFF != 15:  # OpEntryPoint
        at += words[at] >> 16
    return STAGES[words[at + 1]]


def read_only_bindings(module: bytes) -> set[int]:
    """wgpu wants a layout that says the same as the shader."""
    text = disassemble(module, "--raw-id")
    marked = set(re.findall(r"Decorate (%\d+) (?:0 )?NonWritable", text))
    pointers = {name for name, block in re.findall(r"(%\d+) = OpTypePointer \w+ (%\d+)", text) if block in marked}
    marked |= {name for name, pointer in re.findall(r"(%\d+) = OpVariable (%\d+)", text) if pointer in pointers}
    return {int(binding) for name, binding in re.findall(r"OpDecorate (%\d+) Binding (\d+)", text) if name in marked}


def run_directly(module: bytes) -> list[int]:
    buffers = {(0, binding): words for binding, words in enumerate(BUFFERS)}
    after = run_compute(module, buffers=buffers, timeout=TIMEOUT_SECONDS).buffers
    return [word for binding in buffers for word in after[binding]]


def through_cross(module: bytes, run: bool = True) -> list[int]:
    """Translate a module to GLSL and compile that. With `run`, return what its buffers then hold."""
    text = run_tool("spirv-cross", "-V", "-", data=module).decode()
    back = compile_source(text, stage_of(module), environment="vulkan1.1")
    return run_directly(back) if run else []


def through_naga(module: bytes, run: bool = True) -> list[int]:
    """Have naga translate a module. With `run`, return what its buffers then hold."""
    buffers = [struct.pack(f"{BUFFER_WORDS}I", *words) for words in BUFFERS if run]
    answer = NAGA.ask({"module": module, "buffers": buffers, "read_only": read_only_bindings(module)}, TIMEOUT_SECONDS)
    if isinstance(answer, str):
        raise ToolError(f"naga rejects the module: {answer}")
    return memoryview(answer).cast("I").tolist()


TRANSLATORS = {"SPIRV-Cross": through_cross, "naga": through_naga}


def translation_fault(name: str, before: bytes, after: bytes, run: bool = True) -> str | None:
    """What the translator gets wrong about `after`: "" for nothing, and None if it gets `before` wrong already."""
    try:
        expected = TRANSLATORS[name](before, run)
        if run and expected != run_directly(before):
            return None
    except ToolError:
        return None
    try:
        return "" if TRANSLATORS[name](after, run) == expected else f"{name} computes other results"
    except ToolError as error:
        return str(error)
