"""The steps that open the window."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from time import monotonic
from typing import TYPE_CHECKING

from retinatriage.paths import PASSPHRASE_VARIABLE
from retinatriage_gui.self_test.engine_steps import (
    NAME,
    PASSPHRASE,
    PATIENT_ID,
    command,
    documents,
    expect,
    fictional_assessment,
)

if TYPE_CHECKING:
    from retinatriage_gui.window import Window

WINDOW_SECONDS = 120


def window() -> None:
    """The window opens and shows a fictional patient's risk, its waterfall and another model"""
    from PySide6.QtGui import QColor, QImage

    from retinatriage_gui.pages.assess.opinions import Opinions
    from retinatriage_resources import RESOURCES

    with _open_window() as (shown, wait_for):
        expect(not QImage(RESOURCES / "icons" / "chevron.svg").isNull(), "Qt cannot read SVG")
        shown.assess.show_example()
        wait_for("a risk", lambda: shown.assess.result.assessment)
        sketch, image = shown.assess.result.waterfall.sketch(), shown.assess.result.waterfall.image
        if not (sketch and image):
            raise AssertionError("there is no waterfall")
        painted = {image.pixel(x, y) for x in range(0, image.width(), 2) for y in range(0, image.height(), 4)}
        expect(painted & {QColor(bar.colour).rgba() for bar in sketch.bars}, "the waterfall has no bars")
        shown.assess.opinions.click()
        wait_for("the other models", lambda: shown.findChildren(Opinions))
        (opinions,) = shown.findChildren(Opinions)
        wait_for("another model's risk", lambda: opinions.other.assessment)
        opinions.reject()


def every_page() -> None:
    """Each page opens on a history with a fictional patient"""
    from retinatriage.records.opening import set_up
    from retinatriage_gui.window import PAGES

    with set_up(passphrase=PASSPHRASE) as opened:
        opened.save(PATIENT_ID, fictional_assessment(), NAME)
        os.environ[PASSPHRASE_VARIABLE] = opened.access.recovery_key
    with _open_window() as (shown, wait_for):
        for name in PAGES:
            wait_for(f"the {name} page", shown.open_page(name).isVisible)
        expect(shown.context.history.state == "open", f"the history is {shown.context.history.state}")


def referral_letter() -> None:
    """A referral letter is shown and saved, which marks the referral as sent"""
    from retinatriage.records.opening import set_up
    from retinatriage_gui.widgets.referral_letter import ReferralLetter, open_referral_letter

    with set_up(passphrase=PASSPHRASE) as opened:
        opened.save(PATIENT_ID, fictional_assessment(last_exam_date=date.today(), last_exam_grade="severe"), NAME)
        os.environ[PASSPHRASE_VARIABLE] = opened.access.recovery_key
    command("clinic", "--name=A", "--address=B", "--phone=1")
    with _open_window() as (shown, wait_for):
        open_referral_letter(shown, shown.context, PATIENT_ID)
        wait_for("the letter", lambda: any(each.sheets for each in shown.findChildren(ReferralLetter)))
        (letter,) = shown.findChildren(ReferralLetter)
        letter.save_to(path := documents() / "referral.pdf")
        wait_for("the saved letter", lambda: True)
        expect("is marked as sent" in letter.status.text(), letter.problem.text())
        expect(b"DejaVuSans" in path.read_bytes(), "the PDF lacks its font")
        letter.reject()


def manual() -> None:
    """Help opens the manual, with its pictures"""
    from retinatriage_gui.manual.viewer import ManualViewer

    with _open_window() as (shown, wait_for):
        shown.help.button.click()
        wait_for("the manual", lambda: shown.findChildren(ManualViewer))
        (viewer,) = shown.findChildren(ManualViewer)
        if not (page := viewer.page) or viewer.sections.count() < 2:
            raise AssertionError("the page has no sections")
        images = [each.toImageFormat().name() for each in page.allFormats() if each.isImageFormat()]
        expect(images and not any(page.loadResource(0, name).isNull() for name in images), "a picture is lost")
        viewer.close()


@contextmanager
def _open_window() -> Iterator[tuple["Window", Callable[[str, Callable[[], object]], None]]]:
    """With a way to wait until something is shown and all work is done, which raises any error inside the window."""
    from PySide6.QtCore import QEventLoop, QThread

    from retinatriage_gui.app import application
    from retinatriage_gui.window import Window
    from retinatriage_gui.worker import Worker

    def wait_for(what: str, is_shown: Callable[[], object]) -> None:
        deadline = monotonic() + WINDOW_SECONDS
        while monotonic() < deadline:
            QThread.msleep(10)
            app.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
            if errors:
                raise errors[0]
            if is_shown() and not any(worker.pending for worker in shown.findChildren(Worker)):
                return
        raise TimeoutError(f"{what} was not shown")

    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        os.environ.setdefault("QT_LOGGING_RULES", "default.warning=false")  # Of what it cannot do with no screen.
    app = application()
    shown, errors, usual_hook = Window(), list[BaseException](), sys.excepthook
    sys.excepthook = lambda _kind, error, _trace: errors.append(error)  # Qt sends an error in a slot here.
    try:
        shown.show_on_screen()
        yield shown, wait_for
    finally:
        sys.excepthook = usual_hook
        shown.context.close()
        shown.hide()
        shown.deleteLater()
