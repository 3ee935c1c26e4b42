"""Builds installers into dist/, with nothing but Python. docs/developers/packaging.md says more.

python installer/build.py windows|linux|macos...
    --test              also run the frozen app: its self-test, and that it opens no network socket
    --lifecycle         also install the last release, upgrade it with each installer, and remove it
    --released FOLDER   the last release's installers, in place of building them from git
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "retinatriage-build"
TOOLS = CACHE / "tools" / ("Scripts" if os.name == "nt" else "bin")


def main() -> int:
    if not any(TOOLS.glob("pip*")):
        venv.create(TOOLS.parent, with_pip=True, symlinks=os.name != "nt")
    python = TOOLS / "python"
    pip = [str(python), "-m", "pip", "install", "--quiet", "-r", "installer/tools.txt", "-c", "constraints.txt"]
    return subprocess.call(pip, cwd=ROOT) or subprocess.call([python, "-m", "installer.main", *sys.argv[1:]], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main())
