"""The banner that says what to do, and the reason that decided it. The other reasons unfold on request."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from retinatriage.care.result import Action
from retinatriage.inputs.typed_dates import with_dates_spelled
from retinatriage_gui.widgets.parts import button, column, hold_lines, label, row, say, set_role

MORE_WIDTH = 60


class ActionBanner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self._action: Action | None = None
        self.level, self.text, self.reason = label(), label(role="title", wrap=True), label(wrap=True)
        self.other_reasons, self.sources = label(wrap=True), label(role="small", wrap=True)
        self.more = button("", self._unfold, "link")
        self.more.setCheckable(True)
        self.more.setFixedWidth(MORE_WIDTH)
        self.more.setToolTip("The other reasons, and the guidelines behind them")
        self.level.setContentsMargins(9, 3, 9, 3)
        headline, deciding = row(self.level, self.text, gap=10), row(self.reason, self.more, gap=2)
        headline.setAlignment(self.level, Qt.AlignmentFlag.AlignTop)
        headline.setStretch(1, 1)
        deciding.setAlignment(self.more, Qt.AlignmentFlag.AlignTop)
        deciding.setStretch(0, 1)
        self.setLayout(column(headline, deciding, self.other_reasons, self.sources, gap=3, margins=(10, 6)))

    def fit(self, roomy: bool) -> None:
        """Choose the size of the type, and keep room for the usual reason, so that a new one moves nothing below."""
        set_role(self.text, "title" if roomy else "subtitle")
        for text in (self.reason, self.other_reasons):
            set_role(text, "" if roomy else "fine")
        hold_lines(self.reason, 2)

    def show_action(self, action: Action | None) -> None:
        self._action = action
        self.setVisible(action is not None)
        if not action:
            self.more.setChecked(False)
            return
        set_role(self, action.level)
        set_role(self.level, f"{action.level}-chip")
        self.level.setText(action.level.upper())
        self.text.setText(with_dates_spelled(action.text))
        self.reason.setText(with_dates_spelled(action.reasons[0]) if action.reasons else "")
        self.setAccessibleName(f"{action.level}: {self.text.text()}")
        self._unfold()

    def _unfold(self) -> None:
        assert self._action
        others, sources, unfolded = self._action.reasons[1:], self._action.sources, self.more.isChecked()
        folded_text = f"{len(others)} more" if others else "Sources"
        self.more.setText("Less" if unfolded else folded_text)
        self.more.setVisible(bool(others or sources))
        say(self.other_reasons, "\n".join(f"• {with_dates_spelled(reason)}" for reason in others) if unfolded else "")
        say(self.sources, with_dates_spelled(f"Sources: {'; '.join(sources)}.") if unfolded and sources else "")
