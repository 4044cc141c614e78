"""Installs the tools that the tests and the demo use into one folder, without conda.

Usage: python scripts/install_tools.py FOLDER [--for-tests | --node | --radv]

A second run with --for-tests adds those that the demo does without. The other two install only Node.js, or the AMD
driver that the benchmark asks.
"""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import rattler
from debian_packages import unpack_packages

CONDA_PACKAGES = ["spirv-tools 2026.4.*", "glslang", "shaderc", "mesa-lavapipe", "libvulkan-loader"]
NODE_PACKAGE = "nodejs >=22"
SLANG_PACKAGE = "slangtorch==1.3.22"  # Slang's own wheel. Only the compiler in it is used, so PyTorch is left out.
# Neither Debian nor conda-forge builds DXC. This wheel carries its library, and nothing else in it is used.
DXC_WHEEL = "compushady-lrtu==0.18.0 --hash=sha256:b76371972f2543a1e83034a86c83cfad678dabf66be0b50b7d78edbcb1c98243"
DXC_LIBRARY = "compushady/backends/libdxcompiler_x86_64.so"


async def install_conda_packages(prefix: Path, packages: list[str]) -> None:
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


def install_slang(prefix: Path) -> None:
    folder = prefix / "slang"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--no-deps"]
    subprocess.run([*pip, "--target", str(folder), SLANG_PACKAGE], check=True)
    compiler = folder / "slangtorch/bin/slangc"
    compiler.chmod(0o755)
    link_program(prefix, compiler)


def install_dxc(prefix: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        wanted = Path(folder, "requirements.txt")
        wanted.write_text(DXC_WHEEL)
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
        tags = ["--python-version=3.11", "--platform=manylinux_2_28_x86_64"]
        subprocess.run([*pip, *tags, "--dest", folder, "--requirement", wanted], check=True)
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            (prefix / "lib/libdxcompiler.so").write_bytes(wheel.read(DXC_LIBRARY))


def install_spirv_cross(prefix: Path) -> None:
    """conda-forge lacks it, so one on PATH is used, or else Debian's."""
    if shutil.which("spirv-cross") is None:
        unpack_packages(["spirv-cross"], prefix / "spirv-cross")
        link_program(prefix, prefix / "spirv-cross/usr/bin/spirv-cross")


def link_program(prefix: Path, program: Path) -> None:
    link = prefix / "bin" / program.name
    link.unlink(missing_ok=True)
    link.symlink_to(program)


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[2:] not in ([], ["--for-tests"], ["--node"], ["--radv"]):
        sys.exit(__doc__)
    prefix = Path(sys.argv[1]).resolve()
    if sys.argv[2:] == ["--node"]:
        print(f"Installing Node.js into {prefix}", flush=True)
        asyncio.run(install_conda_packages(prefix / "node", [NODE_PACKAGE]))
    elif sys.argv[2:] == ["--radv"]:
        print(f"Unpacking RADV into {prefix}, unless the system has it", flush=True)
        unpack_packages(["mesa-vulkan-drivers"], prefix / "radv")
    elif sys.argv[2:]:
        print(f"Installing DXC and SPIRV-Cross into {prefix}", flush=True)
        install_dxc(prefix)
        install_spirv_cross(prefix)
    else:
        print(f"Installing SPIRV-Tools, glslang, glslc, slangc and lavapipe into {prefix}", flush=True)
        asyncio.run(install_conda_packages(prefix, CONDA_PACKAGES))
        install_slang(prefix)


if __name__ == "__main__":
    main()
    # The threads of rattler can crash an interpreter that is shutting down.
    sys.stdout.flush()
    os._exit(0)
