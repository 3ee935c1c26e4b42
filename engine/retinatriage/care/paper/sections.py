"""Headed tables, paragraphs and plots on the sheets of a report. What writes on a page returns the y below it."""

from collections.abc import Callable, Iterable, Sequence
from io import BytesIO
from math import ceil

from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from retinatriage.care.paper.page import ACCENT, GUTTER, Page, Style, text_width
from retinatriage.models.card_text import Section
from retinatriage.plots.palette import LIGHT

BODY, TABLE, LABEL = Style(9), Style(8), Style(8, LIGHT.muted)
AXIS_ROOM, TITLE_ROOM = 44, 22
WIDEST_CELL = 190


def write_sections(page: Page, sections: Iterable[Section], y: float) -> float:
    for section in sections:
        y = page.write(section.heading, Style(9.5, ACCENT, bold=True), y + 8)
        page.rule(y + 1)
        y = _table(page, section, y + 5) if section.rows else y + 5
        for paragraph in section.paragraphs:
            y = page.write(paragraph, BODY, y) + 2
    return y


def column_widths(section: Section) -> list[float]:
    columns = zip(section.header, *section.rows, strict=True)
    return [min(max(text_width(cell, TABLE) for cell in cells) + 1, WIDEST_CELL) for cells in columns]


def _table(page: Page, section: Section, y: float) -> float:
    widths = column_widths(section)
    gap = min((page.width - sum(widths)) / (len(widths) - 1), 2 * GUTTER)
    lefts = [sum(widths[:place]) + gap * place for place in range(len(widths))]
    for style, cells in ((LABEL, section.header), *((TABLE, row) for row in section.rows)):
        y = max(page.write(cell, style, y, x, width) for cell, x, width in zip(cells, lefts, widths, strict=True)) + 1
    return y + 2


def write_plots(page: Page, plots: Sequence[Callable[[Axes], object]], top: float, plot_height: float) -> float:
    """Set plots two abreast. Their text does not shrink with the page, so neither do they."""
    left, above, height = (points / page.scale for points in (AXIS_ROOM, TITLE_ROOM, plot_height))
    across, down = (page.width + GUTTER) / 2, above + height + 0.7 * left

    def draw(figure: Figure) -> None:
        for place, plot in enumerate(plots):
            x, y = place % 2 * across + left, top + place // 2 * down + above
            plot(figure.add_axes(page.area(x, y, across - GUTTER - left, height)))

    page.drawings.append(draw)
    return top + ceil(len(plots) / 2) * down


def pdf_of_all(sheets: Iterable[Figure]) -> bytes:
    with PdfPages(content := BytesIO(), metadata={"Creator": "Retina Triage"}) as file:
        for sheet in sheets:
            file.savefig(sheet)
    return content.getvalue()
