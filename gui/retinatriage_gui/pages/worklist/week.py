"""The week's capacity, and the cases that it is expected to find and to miss."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QLineEdit, QSizePolicy, QWidget

from retinatriage.care.wording import NEVER_INSTEAD_OF_AN_EXAM
from retinatriage.plots.yield_curve import draw_yield
from retinatriage.programme.capacity import Week, Yield
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.parts import STRETCH, column, label, row
from retinatriage_gui.widgets.plot import Plot

ESTIMATES = "Expected cases come from the model’s risks. The Validation page checks those for this clinic."


class WeekPane(QWidget):
    slots_typed = Signal(int)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.week: Week | None = None
        self.capacity = QLineEdit()
        self.capacity.setValidator(QRegularExpressionValidator("[0-9]{0,5}", self))
        self.capacity.setAccessibleName("Exam slots this week")
        self.capacity.setFixedWidth(90)
        self.capacity.textEdited.connect(lambda text: self.slots_typed.emit(int(text or 0)))
        self.expected, self.curve = label(wrap=True), Plot(context, least_height=170)
        self.curve.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        heading = row(label("Exam slots this week", "heading"), self.capacity, STRETCH)
        small_print = label(f"{ESTIMATES} {NEVER_INSTEAD_OF_AN_EXAM}", "small", wrap=True)
        self.setLayout(column(heading, self.expected, self.curve, small_print, margins=(16, 12)))

    def show_week(self, week: Week | None) -> None:
        earlier, self.week = self.week, week
        if not week:
            self.expected.clear()
            self.curve.clear()
            return
        if not self.capacity.hasFocus():
            self.capacity.setText(str(week.slots))
        lines = [
            f"Booked since Monday: {week.booked:,}. Slots left: {week.free:,}.",
            f"Due and not yet booked: {week.waiting:,}. Among the first {week.calls:,}:",
            *(_sentence(expected, week.calls) for expected in week.yields),
        ]
        if week.unscored:
            lines.append(f"With no score, and not counted: {week.unscored:,}.")
        if week.referrals:
            lines.append(f"Referrals to chase, which take no slot: {week.referrals:,}.")
        self.expected.setText("\n".join(lines))
        if earlier and _same_curve(earlier, week):
            return
        shown = week.yields[-1]
        draw = partial(draw_yield, shown.ranked, shown.unranked, week.calls, shown.label)
        self.curve.show_figure(draw, f"Yield curve. {_sentence(shown, week.calls)}")


def _same_curve(one: Week, other: Week) -> bool:
    """Say whether a redraw can be spared, as after a search or a change of order."""
    first, second = one.yields[-1], other.yields[-1]
    same_points = np.array_equal(first.ranked, second.ranked) and np.array_equal(first.unranked, second.unranked)
    return same_points and (one.calls, first.label) == (other.calls, second.label)


def _sentence(expected: Yield, calls: int) -> str:
    found, by_chance = expected.ranked[calls], expected.unranked[calls]
    left = max(expected.total - found, 0)
    return f"{expected.label}: about {found:,.0f} found ({by_chance:,.0f} without ranking), {left:,.0f} still waiting."
