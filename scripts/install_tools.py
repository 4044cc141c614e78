"""Installs the tools that the tests and the demo use into one folder, without conda.

Usage: python scripts/install_tools.py FOLDER
"""

import asyncio
import subprocess
import sys
from pathlib import Path

import rattler

CONDA_PACKAGES = ["spirv-tools 2026.4.*", "glslang", "mesa-lavapipe", "libvulkan-loader"]
SLANG_PACKAGE = "slangtorch==1.3.22"  # Slang's own wheel. Only the compiler in it is used, so PyTorch is left out.


async def install_conda_packages(prefix: Path) -> None:
    records = await rattler.solve(["conda-forge"], CONDA_PACKAGES, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


def install_slang(prefix: Path) -> None:
    folder = prefix / "slang"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--no-deps"]
    subprocess.run([*pip, "--target", str(folder), SLANG_PACKAGE], check=True)
    compiler = folder / "slangtorch/bin/slangc"
    compiler.chmod(0o755)
    link = prefix / "bin/slangc"
    link.unlink(missing_ok=True)
    link.symlink_to(compiler)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    prefix = Path(sys.argv[1]).resolve()
    print(f"Installing SPIRV-Tools, glslang, slangc and lavapipe into {prefix}", flush=True)
    asyncio.run(install_conda_packages(prefix))
    install_slang(prefix)


if __name__ == "__main__":
    main()
