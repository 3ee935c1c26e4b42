"""Editing the text of the letters, and adding a language."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QDialog, QPlainTextEdit, QWidget

from retinatriage.errors import RefusedError
from retinatriage.programme.letters import languages, templates
from retinatriage.programme.letters.languages import PHRASES
from retinatriage.programme.letters.templates import ENGLISH, TITLES
from retinatriage_gui.widgets.dialogs import confirm
from retinatriage_gui.widgets.form_dialog import FormDialog, Line
from retinatriage_gui.widgets.parts import STRETCH, button, column, label, row, say

OF_PHRASES = (
    "These fill the fields of every letter. Change only the text after each “=”, and keep its {fields}. "
    "“translation” is printed at the foot: clear it once a translator has checked the texts."
)
UNTRANSLATED = "In a language of your own, a letter is used once both it and the phrases are translated and saved."


class TemplateEditor(QDialog):
    def __init__(self, parent: QWidget, kind: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Edit the letters")
        self.language, self.part, self.text = QComboBox(), QComboBox(), QPlainTextEdit(tabChangesFocus=True)
        for widget, name in ((self.language, "Language"), (self.part, "Letter"), (self.text, "Its text")):
            widget.setAccessibleName(name)
        self.hint, self.state = label(role="small", wrap=True), label(wrap=True)
        self.problem = label(role="error", wrap=True)
        self.problem.setMinimumWidth(1)  # A long word must not widen the dialog.
        self.save_button = button("&Save", partial(self._attempt, self._save), "primary", "Ctrl+S")
        self.original_button = button("Back to the &original", partial(self._attempt, self._drop))
        choices = row(self.language, self.part, STRETCH, button("&Add a language…", self._add_language))
        buttons = row(self.original_button, STRETCH, button("Close", self.reject), self.save_button)
        self.setLayout(column(choices, self.state, self.text, self.hint, self.problem, buttons, margins=(14, 12)))
        self.save_button.setDefault(True)
        self.resize(820, 600)

        self._shown = ENGLISH, kind if kind in TITLES else PHRASES
        self._show()
        self.language.activated.connect(self._choose)
        self.part.activated.connect(self._choose)
        self.finished.connect(self.deleteLater)

    def reject(self) -> None:
        if self._may_leave():
            super().reject()

    def _may_leave(self) -> bool:
        unsaved = self.text.document().isModified()
        return not unsaved or confirm(self, "Discard unsaved typing?", "This text has not been saved.", "Discard")

    def _choose(self) -> None:
        if self._may_leave():
            code, part = self.language.currentData(), self.part.currentData()
            self._shown = code, part if part in _parts(code) else PHRASES
            self._show()
        else:
            self._show_choices()

    def _show_choices(self) -> None:
        code, part = self._shown
        names = {each: _name_of(each) for each in languages.codes()}
        for box, titles, chosen in ((self.language, names, code), (self.part, _parts(code), part)):
            with QSignalBlocker(box):
                box.clear()
                for key, title in titles.items():
                    box.addItem(title, key)
                box.setCurrentIndex(box.findData(chosen))

    def _show(self) -> None:
        self._show_choices()
        self._show_state()
        self.text.clear()
        self._attempt(lambda: self.text.setPlainText(languages.text_to_edit(*self._shown)))
        self.text.document().setModified(False)

    def _show_state(self, news: str = "") -> None:
        code, part = self._shown
        is_own, is_bundled = templates.own_path(code, part).exists(), bool(templates.original_text(code, part))
        if not is_bundled:
            state = UNTRANSLATED
        elif is_own:
            state = "This is your clinic’s own text."
        elif code == ENGLISH:
            state = "This is the original."
        else:
            state = "This is the original. It is model-translated: have a translator review it."
        say(self.state, f"{news} {state}".strip())
        self.original_button.setEnabled(is_own)
        is_added_language = part == PHRASES and not is_bundled
        self.original_button.setText("Rem&ove this language" if is_added_language else "Back to the &original")
        self.hint.setText(_hint(part))

    def _attempt(self, action: Callable[[], object]) -> None:
        say(self.problem, "")
        try:
            action()
        except RefusedError as error:
            say(self.problem, str(error))

    def _save(self) -> None:
        languages.save_text(*self._shown, self.text.toPlainText())
        self.text.document().setModified(False)
        self._show_choices()
        self._show_state("Saved.")

    def _drop(self) -> None:
        title = f"{self.original_button.text().replace('&', '')}?"
        if confirm(self, title, "Your clinic’s own text is deleted.", "Delete it"):
            templates.drop_own(*self._shown)
            if self._shown[0] not in languages.codes():
                self._shown = ENGLISH, PHRASES
            self._show()

    def _add_language(self) -> None:
        if self._may_leave():
            NewLanguageDialog(self, self._start_language).open()

    def _start_language(self, code: str) -> None:
        self._shown = code, PHRASES
        self._show()


class NewLanguageDialog(FormDialog):
    def __init__(self, parent: QWidget, added: Callable[[str], object]) -> None:
        name, spellings = Line("Its name"), Line("How your lists spell it, such as: vi, vie, Vietnamese")
        text = "Then translate and save its phrases, and each letter that you use."
        super().__init__(parent, "Add a language", text, "Add", name, spellings)
        self.name, self.spellings, self._added = name, spellings, added
        name.setFocus()

    def submit(self) -> None:
        self._added(languages.add_language(self.name.text(), self.spellings.text()))
        self.accept()


def _parts(code: str) -> dict[str, str]:
    """The specialist's letter quotes the plan's own sentences, which are in English."""
    letters = {kind: title for kind, title in TITLES.items() if kind != "specialist" or code == ENGLISH}
    return letters | {PHRASES: "Phrases"}


def _name_of(code: str) -> str:
    try:
        return languages.load_language(code).name
    except RefusedError:
        return code  # Its phrases need correcting, here.


def _hint(part: str) -> str:
    for kind in templates.KINDS:
        if kind == part:
            fields = " ".join(f"{{{name}}}" for name in templates.fields_of(kind))
            return f"Fields: {fields}. A line that starts with “# ” is bold."
    return OF_PHRASES
