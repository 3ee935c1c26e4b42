"""The report or the handout as it will print."""

from collections.abc import Callable, Iterator, Mapping
from datetime import date
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPixmap
from PySide6.QtPrintSupport import QPrinter
from PySide6.QtWidgets import QWidget

from retinatriage.care.paper.handout_numbers import has_forecast
from retinatriage.care.paper.translations import languages
from retinatriage.care.result import Assessment
from retinatriage.care.what_if import INPUTS, in_todays_unit, usual_goals
from retinatriage.errors import RefusedError
from retinatriage.files import write_whole
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.fields import Select
from retinatriage_gui.widgets.form_dialog import Line
from retinatriage_gui.widgets.paper_dialog import PaperDialog
from retinatriage_gui.widgets.parts import label, say
from retinatriage_gui.widgets.plot import SCREEN_DPI, as_image
from retinatriage_gui.widgets.printing import PrintJob

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PRINT_DPI = 300
STRIP_ROWS = 300
"""Drawing or printing a whole page of pixels in one call takes long enough to freeze the window."""


class Preview(PaperDialog):
    def __init__(
        self,
        parent: QWidget,
        context: Context,
        kind: str,
        assessment: Assessment,
        patient_id: str,
        name: str,
        dates: Mapping[str, date] | None = None,
    ) -> None:
        """`kind` is `report` or `handout`. `dates` holds the day of each input that is older than the assessment."""
        sheet, language = label("Drawing the page…", "muted"), Select()
        goals = _goal_fields(assessment) if kind == "handout" and has_forecast(assessment) else {}
        super().__init__(parent, context, kind, f"{kind}-{assessment.date}.pdf", sheet, language, *goals.values())
        self.sheet, self.language, self.goals = sheet, language, goals
        self._kind, self._assessment, self._patient, self._dates = kind, assessment, (patient_id, name), dates
        self.on_sent: Callable[[], object] = lambda: None
        """Called once the page has left the app, on paper or in a file."""
        sheet.setAlignment(Qt.AlignmentFlag.AlignCenter)
        sheet.setAccessibleName(f"The {kind} as it will print")
        language.setAccessibleName("Language")
        for code, in_itself in languages().items():
            language.addItem(in_itself, code)
        language.setVisible(kind == "handout")
        language.currentIndexChanged.connect(self.redraw)
        for goal in goals.values():
            goal.edit.textChanged.connect(self.redraw_soon)
        self.redraw()

    def redraw(self) -> None:
        def draw() -> QImage | RefusedError:
            try:
                return _image(figure, room, ratio)
            except RefusedError as error:
                return error

        figure, room, ratio = self._figure(), self.room_for_page(), self.devicePixelRatio()
        self._latest.run(draw, self._show)

    def print_on(self, printer: QPrinter) -> None:
        def send(strips: list[QImage]) -> None:
            job = PrintJob(self, printer, [[partial(_paint_strips, strips)]])
            job.finished.connect(lambda _: self._sent("Printed."))
            job.failed.connect(self.failed)

        self.start_sending("Printing")
        self._context.engine.run(partial(_strips, self._figure()), send, self.failed)

    def save_to(self, path: Path) -> None:
        def write() -> None:
            from retinatriage.care.paper.page import pdf

            write_whole(path, pdf(figure()))

        figure = self._figure()
        self.start_sending("Writing")
        self._context.engine.run(write, lambda _: self._sent(f"Saved as {path}, which is not encrypted."), self.failed)

    def _figure(self) -> Callable[[], "Figure"]:
        """Return what draws the page, as it is now chosen, on the engine's thread."""
        kind, assessment, patient, dates = self._kind, self._assessment, self._patient, self._dates
        letterhead, language = self.letterhead.typed(), self.language.currentData()
        goals = {
            name: in_todays_unit(assessment, name, line.text()) for name, line in self.goals.items() if line.text()
        }

        def draw() -> "Figure":
            from retinatriage.care.paper.handout import handout
            from retinatriage.care.paper.report import report

            if kind == "handout":
                return handout(assessment, language, *patient, letterhead, goals)
            return report(assessment, *patient, dates, letterhead)

        return draw

    def _show(self, drawn: QImage | RefusedError) -> None:
        if isinstance(drawn, RefusedError):
            self.sheet.clear()
            say(self.problem, str(drawn))
            return
        drawn.setDevicePixelRatio(self.devicePixelRatio())
        self.sheet.setPixmap(QPixmap.fromImage(drawn))
        say(self.problem, "")

    def _sent(self, news: str) -> None:
        self.on_sent()
        self.finish_sending(news)


def _goal_fields(assessment: Assessment) -> dict[str, Line]:
    now, goals = assessment.all_inputs, usual_goals(assessment)
    return {
        name: Line(f"What if: goal for {CATALOGUE[name].in_sentence}, now {now[name].shown}", goals.get(name, ""))
        for name in INPUTS
        if name in now
    }


def _image(draw: Callable[[], "Figure"], room: int, pixel_ratio: float) -> QImage:
    """Draw a page at its true size, or as wide as there is room."""
    figure = draw()
    figure.set_dpi(min(SCREEN_DPI, room / figure.get_figwidth()) * pixel_ratio)
    return as_image(figure)


def _strips(draw: Callable[[], "Figure"]) -> list[QImage]:
    """Return the page for a printer. Each strip overlaps the next by a row, so that no seam shows."""
    from matplotlib.transforms import Bbox

    figure, strips = draw(), []
    width, height = (round(inches * PRINT_DPI) for inches in figure.get_size_inches())
    for top in range(height, 0, -STRIP_ROWS):
        rows = min(STRIP_ROWS + 1, top)
        # The hundredth of a pixel keeps rounding from losing a whole one.
        area = Bbox.from_bounds(*(each / PRINT_DPI for each in (0, top - rows, width + 0.01, rows + 0.01)))
        figure.savefig(raw := BytesIO(), format="raw", dpi=PRINT_DPI, bbox_inches=area)
        pixels = raw.getvalue()  # The image does not keep its bytes alive.
        strip = QImage(pixels, width, rows, QImage.Format.Format_RGBA8888)
        strips.append(strip.convertToFormat(QImage.Format.Format_RGB32))
    return strips


def _paint_strips(strips: list[QImage], painter: QPainter) -> Iterator[None]:
    """Paint a page from the top of the paper, centred."""
    paper, width = painter.viewport(), strips[0].width()
    height = STRIP_ROWS * (len(strips) - 1) + strips[-1].height()
    scale = min(paper.width() / width, paper.height() / height)
    left = (paper.width() - scale * width) / 2
    for place, strip in enumerate(strips):
        painter.drawImage(QRectF(left, scale * place * STRIP_ROWS, scale * width, scale * strip.height()), strip)
        yield
