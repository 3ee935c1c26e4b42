"""Printing, with no silent failure and no frozen window."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QPainter
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QWidget

from retinatriage.errors import RefusedError

NOT_PRINTED = "The page was not printed. Check the printer, or the file that it prints to, and try again."

PagePainter = Callable[[QPainter], Iterator[None]]
"""Paints one page, and yields wherever the window may take a turn."""


def chosen_printer(parent: QWidget) -> QPrinter | None:
    """Ask for a printer. It prints all pages, as all are logged, on one side, as each may be another patient's."""
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setDocName("Retina Triage")
    printer.setDuplex(QPrinter.DuplexMode.DuplexNone)
    asking = QPrintDialog(printer, parent)
    asking.setOption(QPrintDialog.PrintDialogOption.PrintPageRange, False)
    return printer if asking.exec() else None


def print_page(printer: QPrinter, paint: Callable[[QPainter], object]) -> None:
    with printing(printer) as painter:
        paint(painter)


@contextmanager
def printing(printer: QPrinter) -> Iterator[QPainter]:
    """Hand a job to the printer, or raise `RefusedError`. Qt reports a failure only in what its calls return."""
    painter = QPainter()
    if not painter.begin(printer):
        raise RefusedError(NOT_PRINTED)
    try:
        yield painter
    finally:
        ended = painter.end()
    if not ended or printer.printerState() in (QPrinter.PrinterState.Error, QPrinter.PrinterState.Aborted):
        raise RefusedError(NOT_PRINTED)


class PrintJob(QObject):
    """Prints a little at each turn of the window's event loop: on macOS no other thread may paint on a printer."""

    advanced = Signal(int)
    finished = Signal(int)
    """Each with the number of whole documents. Only those of `finished` are known to have reached the printer."""
    failed = Signal(object)

    def __init__(self, parent: QObject, printer: QPrinter, documents: Sequence[Sequence[PagePainter]]) -> None:
        super().__init__(parent)
        self._done, self._stopping = 0, False
        self._pages = self._print(printer, documents)
        self._timer = QTimer(self, interval=0)
        self._timer.timeout.connect(self._step)
        self._timer.start()

    def stop(self) -> None:
        """End the job after the document in hand. Not every system can call back the pages that it has been given."""
        self._stopping = True

    def _print(self, printer: QPrinter, documents: Sequence[Sequence[PagePainter]]) -> Iterator[bool]:
        printer.setFullPage(True)
        with printing(printer) as painter:
            for document in documents:
                for number, paint in enumerate(document):
                    if (self._done or number) and not printer.newPage():
                        raise RefusedError(NOT_PRINTED)
                    yield from (True for _ in paint(painter))
                self._done += 1
                if self._stopping:
                    break

    def _step(self) -> None:
        self._timer.stop()  # A driver may open a dialog of its own, whose event loop must not start the next page.
        try:
            goes_on = next(self._pages, False)
        except Exception as error:
            self.failed.emit(error)
            return
        if goes_on:
            self._timer.start()
            self.advanced.emit(self._done)
        else:
            self.finished.emit(self._done)
