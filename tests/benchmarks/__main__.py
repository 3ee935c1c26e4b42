"""Times every feature through the window, the command line and Python. It needs Linux and the `train` extra.

Each feature runs in a fresh process with its own data folder. Let nothing else run meanwhile.
"""

import compileall
import os
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from tests.benchmarks import tables
from tests.benchmarks.figures import Figures, keep, read_kept
from tests.benchmarks.measuring import Bench, apart, launch_stages

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "developers" / "speed.md"
USUAL_FEATURES = (
    "pages",
    "assess",
    "vision",
    "history",
    "lists",
    "register",
    "letters",
    "programme",
    "validation",
    "lab_files",
    "training",
    "peers",
    "explanations",
)
SLOW_FEATURES = "million", "backups", "installers"
FEATURES = USUAL_FEATURES + SLOW_FEATURES
UNIT_LAUNCHES = 7


def measure(feature, data):
    with TemporaryDirectory() as scratch:
        os.environ["RETINATRIAGE_HOME"] = f"{scratch}/home"
        unit = median(launch_stages("empty")["typing"] for _ in range(UNIT_LAUNCHES))
        module = import_module(f"tests.benchmarks.{feature}")
        figures = Figures(module.TITLE, getattr(module, "SIZES", ""), unit)
        module.measure(Bench(figures, Path(scratch), data))
        return figures


def write(feature, figures):
    """Renew one feature's part of the page, and leave the others as they were last timed."""
    kept = read_kept() | {feature: figures}
    keep(kept := {name: kept[name] for name in FEATURES if name in kept})
    prose = PAGE.read_text("utf-8").partition(tables.HEADING)[0]
    PAGE.write_text(prose + tables.as_markdown(kept.values()), "utf-8")


def main():
    parser = ArgumentParser("python -m tests.benchmarks", description=__doc__)
    usual, slow = ", ".join(USUAL_FEATURES), ", ".join(SLOW_FEATURES)
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=f"by default {usual}; only if named: {slow}")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data", help="the real sample files")
    parser.add_argument("--write", action="store_true", help=f"renew these features' figures in {PAGE.name}")
    asked = parser.parse_args()
    if unknown := set(asked.features) - set(FEATURES):
        parser.error(f"No such feature: {', '.join(unknown)}.")
    os.environ.setdefault("QT_QPA_PLATFORM", "xcb" if os.environ.get("DISPLAY") else "offscreen")
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for name in ("engine", "gui", "resources"):
        compileall.compile_dir(ROOT / name, quiet=1)

    for feature in asked.features or USUAL_FEATURES:
        print(f"Timing {feature}…", flush=True)
        start = perf_counter()
        figures = apart(measure, feature, asked.data)
        print(tables.as_markdown([figures]))
        for units, seconds, task in tables.freezes([figures]):
            print(f"Freeze of {tables.duration(seconds)}, {units:.2f} units. {task}")
        print(f"That took {perf_counter() - start:.0f} s. The unit was {tables.duration(figures.unit)}.\n", flush=True)
        if asked.write and (figures.tasks or figures.targets):
            write(feature, figures)


if __name__ == "__main__":
    # By its own name, which a spawned process can import.
    import_module("tests.benchmarks.__main__").main()
