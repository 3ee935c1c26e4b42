"""What one feature's benchmark found, and the file that keeps it until that feature is timed again."""

from pathlib import Path

import msgspec
from msgspec import Struct

KEPT = Path(__file__).with_name("figures.json")
WINDOW, COMMAND, PYTHON = INTERFACES = "Window", "Command", "Python"
SMALL, USUAL, LARGE = range(3)


class Timing(Struct, omit_defaults=True):
    seconds: dict[int, float] = {}
    """By size."""
    freeze: float = 0
    """The longest that the window went without answering, at any size."""


class Target(Struct, omit_defaults=True):
    what: str
    figure: float
    unit: str
    least: float | None = None
    most: float | None = None
    basis: str = ""

    @property
    def is_met(self):
        return self.figure <= self.most if self.least is None else self.figure >= self.least


class Figures(Struct, omit_defaults=True):
    title: str
    sizes: str
    """The sizes of input, in a few words."""
    unit: float
    """The seconds that an empty Qt window took to launch in the same run."""
    tasks: dict[str, dict[str, Timing]] = {}
    """By task, and then by interface."""
    targets: list[Target] = []


def read_kept(path=KEPT):
    return msgspec.json.decode(path.read_bytes(), type=dict[str, Figures])


def keep(by_feature, path=KEPT):
    """Write one line for each feature, so that a change shows which were timed."""
    lines = (f'"{name}": {msgspec.json.encode(figures).decode()}' for name, figures in by_feature.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
