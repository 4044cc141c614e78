"""The names that `--target-env` takes, and the newest SPIR-V version of each, as in a module's header."""

from __future__ import annotations

from pellucid.errors import UsageError
from pellucid.hints import Final

ENVIRONMENTS: Final = {
    "spv1.0": 0x10000, "spv1.1": 0x10100, "spv1.2": 0x10200, "spv1.3": 0x10300,
    "spv1.4": 0x10400, "spv1.5": 0x10500, "spv1.6": 0x10600,
    "vulkan1.0": 0x10000, "vulkan1.1": 0x10300, "vulkan1.1spv1.4": 0x10400,
    "vulkan1.2": 0x10500, "vulkan1.3": 0x10600, "vulkan1.4": 0x10600,
    "opencl1.2": 0x10000, "opencl1.2embedded": 0x10000, "opencl2.0": 0x10000, "opencl2.0embedded": 0x10000,
    "opencl2.1": 0x10000, "opencl2.1embedded": 0x10000, "opencl2.2": 0x10200, "opencl2.2embedded": 0x10200,
    "opengl4.0": 0x10000, "opengl4.1": 0x10000, "opengl4.2": 0x10000, "opengl4.3": 0x10000, "opengl4.5": 0x10000,
}  # fmt: skip


def environment_version(name: str) -> int:
    if name not in ENVIRONMENTS:
        raise UsageError(f"there is no target environment `{name}`", advice=f"Use one of: {', '.join(ENVIRONMENTS)}.")
    return ENVIRONMENTS[name]
