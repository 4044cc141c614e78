"""Loads all that a request may need, once, so that no worker has to."""

from importlib import import_module

from pellucid.passes.scalar.rules.table import EXACT_TABLE
from pellucid.pipeline.table import all_passes
from pellucid.spirv import grammar, layout
from pellucid.spirv.opcodes import Op
from pellucid.spirv.roles import role_of

MODULES = [
    "pellucid.compilers.dxc", "pellucid.compilers.glslc", "pellucid.compilers.slang", "pellucid.pipeline.config_files",
    "pellucid.pipeline.shipping", "pellucid.pipeline.split_guard", "hashlib",
]  # fmt: skip


def warm_up() -> None:
    for name in MODULES:
        import_module(name)
    all_passes()
    EXACT_TABLE.parse_all()
    for opcode in range(Op.PTR_DIFF + 1):
        role_of(opcode)
        for table in (layout.GLSL, layout.SHADER_DEBUG_INFO, layout.DECORATIONS):
            table.find(opcode)
    # Every command for DXC trims capabilities.
    grammar.core_instructions()
    grammar.enumeration("Capability")
