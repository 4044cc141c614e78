"""What RADV, Mesa's driver for AMD, compiles from compute shaders. Its null device needs no GPU."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import pellucid
from pellucid.analysis.memory import descriptor_depth
from pellucid.binary.reader import read_module
from pellucid.spirv.enums import Decoration, Dim, ExecutionModel, StorageClass
from pellucid.spirv.opcodes import Op
from support.tools import ROOT, ToolError, prefixes, run_tool

FAMILIES = ["navi21", "gfx1100"]
RADV_HEADER = ["Shaders", "GPU", "Instructions", "Registers", "Compile time", "Spills", "Scratch bytes", "Longest"]
UNSIZED_ARRAY = 64

Versions = list[dict[str, float]]  # Of the input, spirv-opt's output and ours.


@dataclass(frozen=True)
class Compiled:
    name: str
    family: str
    shaders: list[Versions]

    def ratio(self, statistic: str, other: int) -> float:
        return geometric_mean(versions[2][statistic] / versions[other][statistic] for versions in self.shaders)

    @property
    def row(self) -> list[str]:
        ratios = [f"{self.ratio(name, 0):.3f} / {self.ratio(name, 1):.3f}" for name in ("Instructions", "VGPRs")]
        ratios.append(f"{self.ratio('Compile ms', 0):.2f} / {self.ratio('Compile ms', 1):.2f}")
        totals = [
            " / ".join(f"{sum(version[name] for version in column):,.0f}" for column in zip(*self.shaders))
            for name in ("Spills", "Scratch size")
        ]
        longest = max(versions[2]["Instructions"] / versions[0]["Instructions"] for versions in self.shaders)
        return [f"{self.name} ({len(self.shaders)})", self.family, *ratios, *totals, f"{longest:.2f}"]


def compile_with_radv(name: str, modules: list[bytes], flags: list[str]) -> list[Compiled]:
    """Other stages are left out, and so is a module that spirv-opt or the driver refuses."""
    found: dict[str, list[Versions]] = {family: [] for family in FAMILIES}
    with tempfile.TemporaryDirectory() as folder:
        environment = _environment(Path(folder))
        for module in modules:
            request = _request(module, flags, Path(folder))
            for family in FAMILIES if request else []:
                command = [sys.executable, Path(__file__).with_name("radv_worker.py"), _loader(), json.dumps(request)]
                done = subprocess.run(command, capture_output=True, env=environment | {"RADV_FORCE_FAMILY": family})
                if done.returncode == 0:
                    found[family].append(json.loads(done.stdout))
                else:
                    print(f"RADV did not compile one of {name}: {done.stderr.decode()[-200:]}", file=sys.stderr)
    return [Compiled(name, family, shaders) for family, shaders in found.items() if shaders]


def _loader() -> Path:
    return next(path for prefix in prefixes() if (path := prefix / "lib/libvulkan.so.1").exists())


def _environment(folder: Path) -> dict[str, str]:
    libraries = Path("usr/lib", sysconfig.get_config_var("MULTIARCH"))
    places = [ROOT / ".tools/radv" / libraries, "/" / libraries]
    drivers = [path for place in places if (path := place / "libvulkan_radeon.so").exists()]
    if not drivers:
        raise ToolError("RADV is neither in .tools nor installed; run `make bench`")
    manifest = folder / "radv.json"
    driver = {"library_path": str(drivers[0]), "api_version": "1.3.0"}
    manifest.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": driver}))
    settings = {"VK_DRIVER_FILES": str(manifest), "LD_LIBRARY_PATH": str(places[0]), "RADV_DEBUG": "nocache"}
    return os.environ | settings | {"NODEVICE_SELECT": "1", "MESA_SHADER_CACHE_DISABLE": "true"}


def _request(data: bytes, flags: list[str], folder: Path) -> dict[str, object] | None:
    """The input has only been made legal. No version has debug info, which an old driver may not read."""
    if [entry.model for entry in read_module(data).entry_points] != [ExecutionModel.GL_COMPUTE]:
        return None
    given = pellucid.optimize(data, "--debug-info=none --skip-validation")
    try:
        given = run_tool("spirv-opt", *flags, "--skip-validation", "-", "-o", "-", data=given) if flags else given
        peer = run_tool("spirv-opt", "-O", "--skip-validation", "-", "-o", "-", data=given)
    except ToolError:
        return None
    paths = [folder / name for name in ("input.spv", "peer.spv", "ours.spv")]
    for path, version in zip(paths, [given, peer, pellucid.optimize(given, "-O --skip-validation")]):
        path.write_bytes(version)
    module = read_module(given)
    descriptors = {
        (each.decoration(Decoration.DESCRIPTOR_SET), each.decoration(Decoration.BINDING)): _descriptor(each)
        for each in module.variables()
        if each.has(Decoration.BINDING)
    }
    bindings = [[*place, *descriptor] for place, descriptor in descriptors.items()]
    return {"paths": list(map(str, paths)), "entry": module.entry_points[0].name, "bindings": bindings}


def _descriptor(variable) -> tuple[str, int]:
    held, count = variable.type.element, 1
    for _ in range(descriptor_depth(variable)):
        held, count = held.element, count * (held.count if held.count > 0 else UNSIZED_ARRAY)
    if held.opcode == Op.TYPE_STRUCT:
        is_uniform = variable.type.storage == StorageClass.UNIFORM and not held.has(Decoration.BUFFER_BLOCK)
        return "UNIFORM_BUFFER" if is_uniform else "STORAGE_BUFFER", count
    if held.opcode != Op.TYPE_IMAGE:
        kinds = {Op.TYPE_SAMPLER: "SAMPLER", Op.TYPE_SAMPLED_IMAGE: "COMBINED_IMAGE_SAMPLER"}
        return kinds.get(held.opcode, "ACCELERATION_STRUCTURE_KHR"), count
    is_sampled = held.operands[5].number == 1
    if held.operands[1].number == Dim.BUFFER:
        return "UNIFORM_TEXEL_BUFFER" if is_sampled else "STORAGE_TEXEL_BUFFER", count
    return "SAMPLED_IMAGE" if is_sampled else "STORAGE_IMAGE", count
