"""Runs every file under tests/files. docs/testing.md describes their directives."""

from pathlib import Path

import pytest

import pellucid
from support.file_test import FileTest

FOLDER = Path(__file__).parent / "files"
FILES = sorted(path for path in FOLDER.rglob("[!.]*") if path.is_file())


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.relative_to(FOLDER).as_posix())
def test_file(path: Path) -> None:
    FileTest.read(path).run(lambda module, flags: pellucid.optimize(module, f"{flags} --skip-validation"))
