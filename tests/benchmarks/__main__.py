"""Times every feature through the window, the command line and Python. It needs Linux and the `train` extra.

Each feature runs in a fresh process with its own data folder. Let nothing else run meanwhile.
"""

import compileall
import os
import sys
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks import tables
from tests.benchmarks.measuring import Bench, apart

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "developers" / "speed.md"
FEATURES = (
    "assess",
    "vision",
    "history",
    "lists",
    "letters",
    "register",
    "programme",
    "validation",
    "lab_files",
    "training",
    "peers",
    "explanations",
    "installers",
)


def measure(feature, data):
    with TemporaryDirectory() as scratch:
        os.environ["RETINATRIAGE_HOME"] = f"{scratch}/home"
        module = import_module(f"tests.benchmarks.{feature}")
        module.measure(bench := Bench(module.TITLE, getattr(module, "SIZES", ()), Path(scratch), data))
        return bench


def main():
    parser = ArgumentParser("python -m tests.benchmarks", description=__doc__)
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=f"any of {', '.join(FEATURES)}; or else all")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data", help="the real sample files")
    parser.add_argument("--write", action="store_true", help=f"put the figures of a whole run in {PAGE.name}")
    asked = parser.parse_args()
    if unknown := set(asked.features) - set(FEATURES):
        parser.error(f"No such feature: {', '.join(unknown)}.")
    if asked.write and asked.features:
        parser.error("--write needs a whole run.")
    os.environ.setdefault("QT_QPA_PLATFORM", "xcb" if os.environ.get("DISPLAY") else "offscreen")
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for name in ("engine", "gui", "resources"):
        compileall.compile_dir(ROOT / name, quiet=1)

    benches = []
    for feature in asked.features or FEATURES:
        print(f"Timing {feature}…", file=sys.stderr, flush=True)
        benches.append(apart(measure, feature, asked.data))
        print(tables.figures(benches[-1:]), flush=True)
    if asked.write:
        PAGE.write_text(PAGE.read_text("utf-8").partition(tables.HEADING)[0] + tables.figures(benches), "utf-8")


if __name__ == "__main__":
    # By its own name, which a spawned process can import.
    import_module("tests.benchmarks.__main__").main()
