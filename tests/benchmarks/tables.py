"""The figures as Markdown: one table of targets, and one of times."""

from tests.benchmarks.figures import INTERFACES, Target

HEADING = "## Targets\n"
LONGEST_FREEZE = 0.5
"""In launches of an empty Qt window."""


def as_markdown(features):
    """Write the `Figures` of some features."""
    targets = [*longest_freeze(features), *(target for figures in features for target in figures.targets)]
    times = [row for figures in features if figures.tasks for row in _time_rows(figures)]
    blocks = []
    if targets:
        blocks += [HEADING.strip(), table(("Measure", "Aim", "Result"), map(_target_row, targets))]
    if times:
        blocks += ["## Times", table(("Task", *INTERFACES), times)]
    return "\n\n".join(blocks) + "\n"


def table(header, rows):
    header_line, *lines = (
        "|" + "".join(f" {cell} |" if cell != "" else "|" for cell in row) for row in (header, *rows)
    )
    return "\n".join([header_line, "|" + "---|" * len(header), *lines])


def duration(*times):
    """Write one or more times in seconds, or in milliseconds if all are below one. `None` is a size not timed."""
    scale, unit = (1, "s") if max(filter(None, times)) >= 0.9995 else (1000, "ms")
    return "/".join("–" if taken is None else _rounded(scale * taken) for taken in times) + f" {unit}"


def sizes(counts, things):
    return "/".join(f"{count:,}" for count in counts) + f" {things}"


def freezes(features):
    """List each task's longest freeze as (units, seconds, task), the longest first."""
    found = [
        (timing.freeze / figures.unit, timing.freeze, f"{figures.title}: {task.lower()}")
        for figures in features
        for task, timings in figures.tasks.items()
        for timing in timings.values()
        if timing.freeze
    ]
    return sorted(found, reverse=True)


def longest_freeze(features):
    for units, seconds, task in freezes(features)[:1]:
        yield Target("Longest freeze", units, " units", most=LONGEST_FREEZE, basis=f"{duration(seconds)}, {task}")


def _rounded(number):
    return f"{number:,.0f}" if number >= 9.95 else f"{number:.2g}"


def _target_row(target):
    aim = f"≤{target.most:,g}" if target.least is None else f"≥{target.least:,g}"
    decimals = 2 if target.figure < 3 else 1 if target.figure < 100 else 0
    # A near miss must not be rounded onto its aim.
    while not target.is_met and round(target.figure, decimals) in (target.least, target.most):
        decimals += 1
    result = f"{target.figure:,.{decimals}f}{target.unit}"
    if not target.is_met:
        result = f"**{result}, missed**"
    return target.what, aim + target.unit, f"{result} ({target.basis})" if target.basis else result


def _time_rows(figures):
    yield ", ".join(filter(None, (f"**{figures.title}**", figures.sizes))), "", "", ""
    count = 1 + max(size for timings in figures.tasks.values() for each in timings.values() for size in each.seconds)
    for task, timings in figures.tasks.items():
        cells = {name: duration(*map(timing.seconds.get, range(count))) for name, timing in timings.items()}
        yield task, *(cells.get(interface, "") for interface in INTERFACES)
