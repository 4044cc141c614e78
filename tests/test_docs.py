"""The examples in the README and the docs work, and their links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pellucid
from pellucid.cli import opt
from pellucid.pipeline.arguments import split_arguments
from pellucid.pipeline.flags import parse_flags
from support.shaders import compile_shader
from support.tools import ROOT, TIMEOUT_SECONDS, disassemble, validate

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHADER = ROOT / "tests/shaders/cases/dynamic_index_array.comp"
MODULE_NAMES = ["shader.spv", "blur.spv", "other-optimizer.spv", "dynamic_index_array.spv", "shaders/one.spv"]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def blocks(*languages: str) -> list[tuple[Path, str]]:
    found = [(page, block) for page in PAGES for block in FENCED.finditer(page.read_text(encoding="utf-8"))]
    return [(page, block[2]) for page, block in found if block[1] in languages]


def commands() -> list[str]:
    """Each pellucid command, up to the first comment or redirection. An indented one is part of a sample of output."""
    text = "".join(block for _, block in blocks("", "sh"))
    return list(dict.fromkeys(re.findall(r"^(pellucid(?:-opt)? .*?) *(?:[#>|].*)?$", text, re.MULTILINE)))


def run_python(folder: Path, *arguments: str) -> str:
    command = [sys.executable, *arguments]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def run_command(folder: Path, command: str) -> str:
    words = shlex.split(command.replace("pellucid-opt", "pellucid opt", 1))
    return run_python(folder, "-m", "pellucid", *words[1:])


@pytest.fixture
def folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """Holds every input that an example names."""
    # Examples run in this folder, where a relative PYTHONPATH would find nothing.
    monkeypatch.setenv("PYTHONPATH", str(Path(pellucid.__file__).resolve().parents[1]))
    module = compile_shader(SHADER)
    (tmp_path / "shaders").mkdir()
    for name in MODULE_NAMES:
        (tmp_path / name).write_bytes(module)
    (tmp_path / "shader.spvasm").write_text(disassemble(module), encoding="utf-8")
    np.save(tmp_path / "pixels.npy", np.arange(4096, dtype=np.uint32))
    return tmp_path


def assert_valid_modules(folder: Path) -> None:
    for path in folder.rglob("*.spv"):
        if path.read_bytes() != compile_shader(SHADER):
            validate(path.read_bytes())


@pytest.mark.parametrize("command", [command for command in commands() if "--scheduler" not in command])
def test_command_runs(command: str, folder: Path) -> None:
    printed = run_command(folder, command)
    outputs = re.findall(r"(?:-o |--out-dir |--save \S+=)(\S+)", command)
    assert printed or outputs
    assert all((folder / name).exists() for name in outputs)
    assert_valid_modules(folder)


@pytest.mark.parametrize("command", [command for command in commands() if "--scheduler" in command])
def test_cluster_command_parses(command: str) -> None:
    given = split_arguments(shlex.split(command)[2:], opt.OPTIONS)
    parse_flags(given.flags)
    assert given.paths
    assert {"--out-dir", "--scheduler"} <= set(given.own)


@pytest.mark.parametrize("transcript", [block for _, block in blocks("console")], ids=lambda text: text.split("\n")[0])
def test_transcript_is_what_the_command_prints(transcript: str, folder: Path) -> None:
    command, printed = transcript.removeprefix("$ ").split("\n", 1)
    assert run_command(folder, command) == printed


def test_config_file_is_accepted(folder: Path) -> None:
    (config,) = [block for _, block in blocks("sh") if block.startswith("# Release build")]
    (folder / "release.cfg").write_text(config, encoding="utf-8")
    run_command(folder, "pellucid-opt -Oconfig=release.cfg shader.spv -o out.spv")
    validate((folder / "out.spv").read_bytes())


@pytest.mark.parametrize(("page", "code"), [pytest.param(*each, id=each[0].name) for each in blocks("python")])
def test_python_runs(page: Path, code: str, folder: Path) -> None:
    """A fragment of pellucid's own source gets the names that it would have there."""
    prelude = {
        "README.md": "spirv_bytes = open('shader.spv', 'rb').read()\n",
        "architecture.md": "from pellucid.editing.editor import Editor, Function\n",
    }
    run_python(folder, "-c", prelude.get(page.name, "") + code)
    assert_valid_modules(folder)


def prose_of(page: Path) -> str:
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page: Path) -> None:
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose_of(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors_of(target), f"{name}#{anchor}"


def test_readme_lists_every_page() -> None:
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in prose_of(PAGES[0])] == []
