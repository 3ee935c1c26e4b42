"""Clocks, and the figures that one feature's benchmark collects."""

import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from time import perf_counter, time

from tests.benchmarks import launches
from tests.benchmarks.figures import COMMAND, PYTHON, WINDOW, Figures, Target, Timing
from tests.benchmarks.tables import duration

MOST_TURNS, ENOUGH_SECONDS = 15, 0.4
TOO_LONG_TO_REPEAT = 0.8


@dataclass
class Bench:
    figures: Figures
    scratch: Path
    data: Path

    def timing(self, task, interface):
        return self.figures.tasks.setdefault(task, {}).setdefault(interface, Timing())

    def python(self, task, size, job):
        self.timing(task, PYTHON).seconds[size] = taken = seconds(job)
        return taken

    def command(self, task, size, *words):
        self.timing(task, COMMAND).seconds[size] = taken = seconds(lambda: run(*words))
        return taken

    def window(self, task, size, desk, action, before=lambda: None):
        """From `action` until the window has shown all that follows from it. `before` is not timed."""

        def once():
            desk.do(before)
            taken, freeze = desk.do(action)
            timing.freeze = max(timing.freeze, freeze)
            return taken

        timing = self.timing(task, WINDOW)
        timing.seconds[size] = taken = typical(once)
        return taken

    def target(self, what, figure, unit="×", least=None, most=None, basis=""):
        self.figures.targets.append(Target(what, float(figure), unit, least, most, basis))

    def faster(self, what, ours, theirs, least):
        self.target(what, theirs / ours, least=least, basis=duration(ours, theirs))

    def slower(self, what, longer, shorter, most):
        self.target(what, longer / shorter, most=most, basis=duration(longer, shorter))

    def growth(self, times, most):
        """Aim at the worst of some tasks, each with its times at 100,000 patients and at 10,000."""
        worst = max(times, key=lambda task: times[task][0] / times[task][1])
        many, few = times[worst]
        self.target(f"{self.figures.title}, 100,000 patients over 10,000", many / few, most=most, basis=worst.lower())


def typical(timed):
    """The median of what `timed` returns. The first turn fills caches, and counts only if too long to repeat."""
    if (first := timed()) > TOO_LONG_TO_REPEAT:
        return first
    turns = []
    while len(turns) < MOST_TURNS and sum(turns) < ENOUGH_SECONDS:
        turns.append(timed())
    return median(turns)


def clocked(job):
    start = perf_counter()
    job()
    return perf_counter() - start


def seconds(job):
    return typical(lambda: clocked(job))


def warm_seconds(job):
    """For the stock stack, whose first call compiles for several seconds."""
    job()
    return seconds(job)


def median_of_three(job):
    """For a long job on which a target rests."""
    return median(clocked(job) for _ in range(3))


def in_turns(*jobs):
    """The median of each of some quick jobs. They alternate, so that all meet the same load."""
    rounds = [[median(clocked(job) for _ in range(5)) for job in jobs] for _ in range(11)]
    return map(median, zip(*rounds, strict=True))


def launch_stages(program, *arguments):
    """Start a program of `launches.py`. Return the seconds until each of its stages, and its `peak` memory in MB."""
    start = time()
    printed = subprocess.check_output([sys.executable, launches.__file__, program, *arguments], text=True)
    reached = dict(line.split() for line in printed.splitlines())
    return {name: int(value) / 1024 if name == "peak" else float(value) - start for name, value in reached.items()}


def run(*words, under=()):
    done = subprocess.run([*under, sys.executable, "-m", "retinatriage", *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def command_peak(*words):
    """Seconds and MB. A small process starts the command, since a child's peak counts what it was forked with."""
    watch = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    start = perf_counter()
    kilobytes = int(run(*words, under=(sys.executable, "-Sc", watch)).split()[-1])
    return perf_counter() - start, kilobytes / 1024


def apart(work, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()
