"""The valid modules that fuzzing starts from: the shaders and file tests of the repository."""

from pathlib import Path

from support.file_test import FileTest
from support.shaders import ALL_SHADERS, compile_shader, sources_under
from support.tools import ROOT

SEEDS = ROOT / "build/fuzz/seeds"


def load_seeds(folder: Path) -> list[bytes]:
    """The .spv files in the folder. One that does not exist is first filled."""
    if not folder.exists():
        modules = [compile_shader(path, debug_info) for path in ALL_SHADERS for debug_info in (False, True)]
        tests = [FileTest.read(path) for path in sources_under(ROOT / "tests/files")]
        modules += [test.compile() for test in tests if "INVALID-INPUT" not in test.settings]
        folder.mkdir(parents=True)
        for number, module in enumerate(dict.fromkeys(modules)):
            (folder / f"{number:04}.spv").write_bytes(module)
    return [path.read_bytes() for path in sorted(folder.glob("*.spv"))]
