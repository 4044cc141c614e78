"""Unpacks Debian's packages into a folder. That needs no root, and changes nothing outside the folder."""

import subprocess
import tempfile
from pathlib import Path


def unpack_packages(packages: list[str], root: Path) -> None:
    """Unpack the packages, and whichever of their dependencies this system lacks."""
    with tempfile.TemporaryDirectory() as state:
        Path(state).chmod(0o755)  # Under root, apt downloads as another user.
        for folder in ("lists/partial", "archives/partial"):
            Path(state, folder).mkdir(parents=True)
        settings = [f"Dir::State::lists={state}/lists", f"Dir::Cache={state}", "Debug::NoLocking=1"]
        apt = ["apt-get", "-qq", *(f"-o{setting}" for setting in settings)]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", "--download-only", "--no-install-recommends", *packages], check=True)
        root.mkdir(exist_ok=True)
        for package in Path(state, "archives").glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, root], check=True)
