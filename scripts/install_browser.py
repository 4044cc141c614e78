"""Makes FOLDER/bin/chromium, for the tests of the page that `pellucid explain` writes.

Usage: python scripts/install_browser.py FOLDER

A browser on PATH is used as it is. Otherwise Debian's packages are unpacked into the folder, which
needs no root and changes nothing outside it.
"""

import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from debian_packages import unpack_packages

BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
PACKAGES = ["chromium", "fonts-dejavu-core"]
ADVICE = "Install Chromium or Chrome, so that one of these is on PATH: " + ", ".join(BROWSERS)


def unpacked_command(root: Path) -> list[str]:
    architecture = sysconfig.get_config_var("MULTIARCH")
    folders = [f"usr/lib/{architecture}", f"lib/{architecture}", f"usr/lib/{architecture}/pulseaudio"]
    fonts = root / "fonts.conf"
    fonts.write_text(
        '<fontconfig><dir>/usr/share/fonts</dir><dir prefix="relative">usr/share/fonts</dir>'
        '<cachedir prefix="xdg">fontconfig</cachedir></fontconfig>\n'
    )
    libraries = ":".join(str(root / folder) for folder in folders)
    return ["env", f"LD_LIBRARY_PATH={libraries}", f"FONTCONFIG_FILE={fonts}", str(root / "usr/lib/chromium/chromium")]


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    prefix = Path(sys.argv[1]).resolve()
    (prefix / "bin").mkdir(parents=True, exist_ok=True)
    command = [path for path in map(shutil.which, BROWSERS) if path][:1]
    try:
        if not command:
            print(f"Unpacking Chromium into {prefix}", flush=True)
            unpack_packages(PACKAGES, prefix / "chromium")
            command = unpacked_command(prefix / "chromium")
        subprocess.run([*command, "--version"], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Could not set up a browser: {error}\n{ADVICE}")
    launcher = prefix / "bin/chromium"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    launcher.chmod(0o755)


if __name__ == "__main__":
    main()
