"""The dialog in which the coordinator says who a doubtful row is."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from retinatriage.records.history import History
from retinatriage.records.identity_checks import IdentityCheck
from retinatriage.words import counted
from retinatriage_gui.history_access import HistoryAccess
from retinatriage_gui.pages.patients.dialogs import MergeDialog
from retinatriage_gui.widgets.dialogs import confirm
from retinatriage_gui.widgets.form_dialog import FormDialog
from retinatriage_gui.widgets.listing import Listing
from retinatriage_gui.widgets.parts import STRETCH, button, label, row

MOST_SHOWN = 500
INTRO = "Until you answer, every finding still counts. Joining two patients cannot be undone."


class IdentityChecksDialog(FormDialog):
    def __init__(self, parent: QWidget, history: HistoryAccess) -> None:
        self._history = history
        self.listing = Listing[IdentityCheck]("Identities to check", "In the register", "Compare with")
        self.listing.setFixedHeight(220)
        self.listing.setMinimumWidth(760)
        self.question = label(wrap=True)
        self.question.setMinimumHeight(60)
        self.same = button("&Same person", lambda: self._answer(True))
        self.different = button("&Different people", lambda: self._answer(False))
        self.all_filed = button("Confirm all changed names…", self._accept_all, "quiet")
        answers = row(self.same, self.different, STRETCH, self.all_filed)
        super().__init__(parent, "Identities to check", INTRO, "Close", self.listing, self.question, answers)
        self.only_informs()
        self.listing.currentItemChanged.connect(self._follow_choice)
        self.finished.connect(history.changed)
        self._settle([], same_person=True)

    def _follow_choice(self) -> None:
        check = self.listing.chosen()
        self.question.setText(check.text if check else "Nothing is left to check.")
        unmatched = bool(check and not check.other)
        self.same.setText("&Find the patient…" if unmatched else "&Same person")
        self.different.setText("A &new patient" if unmatched else "&Different people")
        for answer in (self.same, self.different):
            answer.setEnabled(bool(check))

    def _answer(self, same_person: bool) -> None:
        if not (check := self.listing.chosen()):
            return
        if same_person and not check.other:
            dialog = MergeDialog(self, self._history, check.patient, keep_the_other=True)
            dialog.accepted.connect(lambda: self._settle([], same_person=True))
            dialog.open()
        elif check.is_filed or not same_person or self._confirm_merge(check):
            self._settle([check], same_person)

    def _confirm_merge(self, check: IdentityCheck) -> bool:
        assert check.other
        question = f"Merge\n{check.patient.described}\ninto\n{check.other.described}?\n\nThis cannot be undone."
        return confirm(self, "The same person?", question, "Merge")

    def _accept_all(self) -> None:
        filed = [check for check in self.listing.things if check.is_filed]
        question = f"This confirms {counted(len(filed), 'change')} of name or ID. Nobody is merged."
        if confirm(self, "The same people?", question, "Confirm"):
            self._settle(filed, same_person=True)

    def _settle(self, checks: Sequence[IdentityCheck], same_person: bool) -> None:
        def answer(history: History) -> list[IdentityCheck]:
            if checks:
                history.register.answer([check.number for check in checks], same_person)
            return history.register.identity_checks(limit=MOST_SHOWN)

        self._history.worker.run(self._history.bound(answer), self._list, self.failed)
        for check in checks:
            if same_person and not check.is_filed:
                self._history.patient_gone.emit(check.patient.id)

    def _list(self, checks: list[IdentityCheck]) -> None:
        self.listing.show_rows(
            (each, (each.patient.described, each.other.described if each.other else "")) for each in checks
        )
        self.listing.resizeColumnToContents(0)
        if checks:
            self.listing.choose(checks[0])
        self.all_filed.setVisible(sum(check.is_filed for check in checks) > 1)
        self._follow_choice()
