"""A validation on two sheets of paper. It names no patient."""

from collections.abc import Callable
from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from retinatriage.care.paper.page import LEVEL_COLOURS, PADDING, SMALL, Page, Style, fitted
from retinatriage.care.paper.sections import TABLE, pdf_of_all, write_plots, write_sections
from retinatriage.care.wording import NEVER_INSTEAD_OF_AN_EXAM
from retinatriage.plots.palette import LIGHT, Palette
from retinatriage.plots.performance import PLOTS, Summaries
from retinatriage.validation import text
from retinatriage.validation.local import Validation
from retinatriage.validation.recalibration import Recalibration

PLOT_HEIGHT = 130


def sheets(validation: Validation, recalibration: Recalibration | None = None) -> list[Figure]:
    return [fitted(partial(_first, validation, recalibration)), fitted(partial(_second, validation))]


def pdf(validation: Validation, recalibration: Recalibration | None = None) -> bytes:
    return pdf_of_all(sheets(validation, recalibration))


def _heading(page: Page, validation: Validation) -> float:
    return page.heading("Local validation", str(validation.date), text.title(validation), "", 10)


def _first(validation: Validation, recalibration: Recalibration | None, page: Page) -> float:
    y = page.write(text.verdict(validation.summary), Style(10, bold=True), _heading(page, validation))
    if validation.cautions:
        top = y = y + 6
        for caution in validation.cautions:
            y = page.write(caution, TABLE, y + 4, PADDING, page.width - 2 * PADDING)
        ink, tint = LEVEL_COLOURS["refer"]
        page.panel(top, y := y + 5, tint, ink)
    y = write_sections(page, text.overview(validation, recalibration), y)
    summaries = text.compared(validation, recalibration)
    plots = [partial(_draw, plot, summaries) for plot in PLOTS]
    return write_plots(page, plots, y + 6, PLOT_HEIGHT)


def _second(validation: Validation, page: Page) -> float:
    y = write_sections(page, text.details(validation), _heading(page, validation) - 10)
    return page.write(NEVER_INSTEAD_OF_AN_EXAM, SMALL, y + 10)


def _draw(plot: Callable[[Axes, Summaries, Palette], None], summaries: Summaries, axes: Axes) -> None:
    plot(axes, summaries, LIGHT)
