"""The figures of a training report. Draw them inside `style.default_style()`."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from retinatriage.plots.palette import LIGHT
from retinatriage.plots.performance import PLOTS, Summaries, draw_precision_recall, draw_roc
from retinatriage.plots.style import SMALL_SIZE, show_percentages

HALF_PAGE, WHOLE_PAGE = 5.2, 10.6
"""Widths, in inches."""
LEGEND_ROW = 0.2
MOST_PUSHES = 9
NARROWEST_NUMBERED = 0.015
"""As a share of a force plot's length."""
LINES_APART = 0.008
"""As a share of the axis."""


def canvas(width: float = HALF_PAGE, height: float = 3.9) -> Figure:
    return Figure((width, height), layout="constrained")


def performance(summaries: Summaries) -> Figure:
    figure = canvas(WHOLE_PAGE, 8)
    for draw, axes in zip(PLOTS, figure.subplots(2, 2).flat, strict=True):
        draw(axes, summaries, LIGHT)
    return figure


def roc_and_precision(summaries: Summaries) -> Figure:
    figure = canvas(WHOLE_PAGE, 4 + LEGEND_ROW * (len(summaries) // 2 + 1))
    for draw, axes in zip((draw_roc, draw_precision_recall), figure.subplots(1, 2), strict=True):
        draw(axes, summaries, LIGHT)
        # So many names would cover the curves, so they stand below them.
        inside = axes.get_legend()
        assert inside
        names = [text.get_text() for text in inside.get_texts()]
        axes.legend(axes.get_lines(), names, loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=2)
    return figure


def curves(x: str, y: str, steps: np.ndarray, lines: Mapping[str, tuple[np.ndarray, np.ndarray | None]]) -> Figure:
    """Draw each named line's value at each step, with the half-width of its interval where it has one."""
    figure = canvas()
    axes = figure.subplots()
    # The lines stand slightly apart, so that no interval hides another.
    shifts = LINES_APART * np.ptp(steps) * (np.arange(len(lines)) - (len(lines) - 1) / 2)
    for shift, (name, (values, margins)) in zip(shifts, lines.items(), strict=True):
        axes.errorbar(steps + shift, values, margins, label=name, marker="o", elinewidth=0.6)
    axes.locator_params("x", integer=True)
    axes.set(xlabel=x, ylabel=y)
    figure.legend(loc="outside upper center", ncols=len(lines))
    return figure


def importance_and_auc(importance: Mapping[str, float], aucs: np.ndarray, x: str) -> Figure:
    """Draw each input's importance beside the AUC of a model of that input and those above it."""
    figure = canvas(WHOLE_PAGE, 1.1 + 0.27 * len(importance))
    left, right = figure.subplots(1, 2, sharey=True)
    left.bar_label(left.barh(list(importance), list(importance.values())), fmt="{:.3f}", padding=3)
    left.set(xlabel=x, xmargin=0.15, ymargin=0.02)
    left.invert_yaxis()
    right.plot(aucs, range(len(aucs)), marker="o")
    right.set(xlabel="Cumulative AUC")
    right.grid(axis="y", color=LIGHT.line, linewidth=0.5)
    return figure


def bars(x: str, values: Mapping[str, float]) -> Figure:
    figure = canvas(HALF_PAGE, 0.9 + 0.27 * len(values))
    axes = figure.subplots()
    axes.bar_label(axes.barh(list(values), list(values.values())), fmt="{:.3f}", padding=3)
    axes.set(xlabel=x, xmargin=0.15, ymargin=0.01)
    axes.locator_params("x", nbins=5)
    axes.invert_yaxis()
    return figure


def force(base: float, pushes: Mapping[str, float]) -> Figure:
    """Draw how a patient's values push the log-odds up from the left and down from the right, to where they meet.

    The strongest are numbered, and named in the legend, where no name can cover another.
    """
    figure = canvas(WHOLE_PAGE, 2.8)
    axes, total = figure.subplots(), base + sum(pushes.values())
    strongest_first = sorted(filter(pushes.__getitem__, pushes), key=lambda name: -abs(pushes[name]))
    whole_length = sum(map(abs, pushes.values()))
    edges = {True: total, False: total}
    for number, name in enumerate(strongest_first, 1):
        push = pushes[name]
        raises = push > 0
        colour = LIGHT.raises if raises else LIGHT.lowers
        bar = axes.barh(0, -push, left=edges[raises], color=colour, edgecolor="white")
        if number <= MOST_PUSHES and abs(push) >= NARROWEST_NUMBERED * whole_length:
            axes.text(edges[raises] - push / 2, 0, str(number), color="white", ha="center", va="center")
            bar.set_label(f"{number}. {name} ({push:+.2f})")
        edges[raises] -= push
    axes.vlines([base, total], [-1, 0], [0, 1], color=LIGHT.ink, linewidth=1, zorder=0)
    axes.text(base, -0.95, f" Base {base:.2f}", va="bottom")
    axes.text(total, 0.95, f" This patient {total:.2f}", va="top")
    axes.use_sticky_edges = False
    axes.set(xlabel="Log-odds", yticks=[], ylim=(-1, 1), xmargin=0.1)
    axes.spines["left"].set_visible(False)
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside lower center", ncols=3)
    return figure


class Effect(NamedTuple):
    """One input's risk at some values, or at each answer."""

    values: np.ndarray | Sequence[str]
    risks: np.ndarray
    unit: str = ""
    not_measured: float | None = None


def effects(by_label: Mapping[str, Effect], baseline: float) -> Figure:
    """Draw each input's effect on one scale, beside the population's risk."""
    columns = min(4, len(by_label))
    rows = -(-len(by_label) // columns)
    figure = canvas(WHOLE_PAGE * columns / 4, 2.1 * rows + 2 * LEGEND_ROW)
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False)
    for axes, (label, effect) in zip(grid.flat, by_label.items(), strict=False):
        axes.axhline(baseline, color=LIGHT.muted, linestyle=":", linewidth=1, label="The population’s risk")
        if isinstance(effect.values, np.ndarray):
            axes.plot(effect.values, effect.risks, color=LIGHT.lowers)
        else:
            places, answers = range(len(effect.values)), [_shortened(answer, 14) for answer in effect.values]
            axes.plot(places, effect.risks, "o", color=LIGHT.lowers)
            slanted: dict[str, Any] = {"rotation": 45, "ha": "right"} if len("".join(answers)) > 20 else {}
            axes.set_xticks(places, answers, **slanted)
            axes.set_xlim(-0.5, len(answers) - 0.5)
        if effect.not_measured is not None:
            axes.axhline(effect.not_measured, color=LIGHT.raises, linestyle="--", linewidth=1, label="Not measured")
        axes.set(title=_shortened(label, 26), xlabel=effect.unit)
        show_percentages(axes.yaxis)
    for axes in grid.flat[len(by_label) :]:
        axes.remove()
    keys = {name: line for axes in figure.axes for line, name in zip(*axes.get_legend_handles_labels(), strict=True)}
    figure.legend(keys.values(), keys, loc="outside upper center", ncols=min(columns, len(keys)))
    return figure


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def heat_map(cells: np.ndarray, rows: Sequence[str], columns: Sequence[str], reach: float, width: float) -> Figure:
    """Draw a table of numbers in colours that run from −`reach` to `reach`."""
    figure = canvas(width, 1.6 + 0.33 * len(rows))
    axes = figure.subplots()
    figure.colorbar(axes.imshow(cells, cmap="RdBu_r", vmin=-reach, vmax=reach, aspect="auto"))
    axes.set_xticks(range(len(columns)), columns, rotation=45, ha="right")
    axes.set_yticks(range(len(rows)), rows)
    for (row, column), value in np.ndenumerate(cells):
        colour = "white" if abs(value) > 0.6 * reach else LIGHT.ink
        axes.text(column, row, f"{value:z.2f}", ha="center", va="center", fontsize=7, color=colour)
    return figure


def correlation_circle(points: np.ndarray, labels: Sequence[str], explained: Sequence[float]) -> Figure:
    """Draw each input's correlations with two principal components, which explain these shares of the variance."""
    figure = canvas(8, 5.5)
    axes = figure.subplots()
    for side, alignment in ((-1, "right"), (1, "left")):
        # The labels stand in two columns, in the order of their arrows, so that none covers another.
        here = [i for i in np.argsort(points[:, 1]) if (points[i, 0] > 0) == (side > 0)]
        for i, height in zip(here, np.linspace(-1.1, 1.1, len(here) + 2)[1:-1], strict=True):
            axes.annotate("", points[i], (0, 0), arrowprops={"arrowstyle": "->", "color": LIGHT.lowers})
            axes.plot([points[i, 0], 1.05 * side], [points[i, 1], height], ":", color=LIGHT.muted, linewidth=0.6)
            axes.text(1.07 * side, height, labels[i], ha=alignment, va="center", fontsize=SMALL_SIZE)
    turn = np.linspace(0, 2 * np.pi, 100)
    axes.plot(np.cos(turn), np.sin(turn), "-", color=LIGHT.line)
    first, second = (f"Component {n} ({share:.0%})" for n, share in enumerate(explained, 1))
    axes.set(xlabel=first, ylabel=second, aspect="equal", xlim=(-1.75, 1.75))
    return figure


def criteria(by_size: Mapping[str, np.ndarray]) -> Figure:
    """Draw each criterion of subset selection against the number of inputs."""
    figure = canvas(WHOLE_PAGE, 2.6)
    for axes, (name, values) in zip(figure.subplots(1, len(by_size)), by_size.items(), strict=True):
        axes.plot(np.arange(1, len(values) + 1), values, marker="o")
        axes.set(title=name, xlabel="Inputs")
        axes.locator_params("x", integer=True)
    return figure
