"""The programme on two sheets of paper. It names no patient."""

from dataclasses import replace
from functools import partial
from math import inf

from matplotlib.figure import Figure

from retinatriage.care.paper.page import SMALL, Page, fitted
from retinatriage.care.paper.sections import column_widths, pdf_of_all, write_plots, write_sections
from retinatriage.models.card_text import Section
from retinatriage.plots.palette import LIGHT
from retinatriage.plots.rates import plot_rates
from retinatriage.programme import figures_text as text
from retinatriage.programme.figures import MOST_MONTHS, Ledger, Period, Summary
from retinatriage.programme.pathway import FigureName

SMALLEST_GROUP, MOST_GROUPS = 10, 15
"""A smaller group's value, such as an address, could point to a patient."""
MOST_TREND_ROWS = MOST_MONTHS + 1
LONGEST_NAME = 30
PLOT_HEIGHT, LEAST_GAP = 100, 6
PLOTTED: tuple[FigureName, ...] = ("coverage", "uptake", "missed", "in_time", "overdue", "cases")


def sheets(ledger: Ledger, period: Period) -> list[Figure]:
    summary = ledger.summary(period, SMALLEST_GROUP, MOST_GROUPS)
    summary = replace(summary, trend=summary.trend[-MOST_TREND_ROWS:])
    return [fitted(partial(_first, summary)), fitted(partial(_second, summary))]


def report(ledger: Ledger, period: Period) -> bytes:
    return pdf_of_all(sheets(ledger, period))


def _heading(page: Page, summary: Summary) -> float:
    return page.heading("Eye screening programme", str(summary.today), text.period_in_words(summary), "", 9) - 8


def _first(summary: Summary, page: Page) -> float:
    y = write_sections(page, [text.overall(summary)], _heading(page, summary))
    plots = [partial(plot_rates, trend=text.trend(summary, figure), palette=LIGHT) for figure in PLOTTED]
    return write_plots(page, plots, y + 6, PLOT_HEIGHT)


def _second(summary: Summary, page: Page) -> float:
    sections = [_split(summary), text.over_time(summary)] if summary.groups else [text.over_time(summary)]
    if any(sum(width + LEAST_GAP for width in column_widths(section)) > page.width for section in sections):
        return inf
    definitions = tuple(f"{each.title}. {each.definition}" for each in text.WORDING.values())
    y = write_sections(page, [*sections, Section("Definitions", definitions)], _heading(page, summary))
    return page.write(text.NOT_CERTIFIED, SMALL, y + 8)


def _split(summary: Summary) -> Section:
    groups = [group._replace(name=group.name and _short(group.name)) for group in summary.groups]
    section = text.split(replace(summary, by=_short(summary.by), groups=groups))
    pooled = (
        f"Groups of fewer than {SMALLEST_GROUP} patients, and any after the {MOST_GROUPS} largest, are pooled. "
        f"The next smallest joins a pool of fewer than {SMALLEST_GROUP}, so that nobody can be singled out."
    )
    return replace(section, paragraphs=(pooled,)) if groups[-1].name is None else section


def _short(name: str) -> str:
    """Keep both ends, since sites' names often differ only in one."""
    half = LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[-half:]}"
