"""A seeded user who does anything in any order. `RANDOM_ACTIONS=10000` makes a long run."""

import os
import random

from PySide6.QtWidgets import QApplication, QDialog

from retinatriage import assess
from retinatriage.records.opening import set_up

ACTIONS = int(os.environ.get("RANDOM_ACTIONS", 200))
PASSPHRASE = "a fictional passphrase"
TEXTS = {
    "patient_id": ["F-1", "F-2", "f-1", ""],
    "name": ["Ada Fiction", "<b>Bo</b>", ""],
    "age": ["9", "25", "58", "580", ""],
    "birth_date": ["1968-03-04", "1968-13", ""],
    "diabetes_years": ["0", "12,5", "70", ""],
    "hba1c": ["8.4", "53", "64 mmol/mol", "high", ""],
    "systolic_bp": ["142", "140/90", "70", ""],
    "diastolic_bp": ["84", ""],
    "insulin": ["y", "n", ""],
    "sudden_symptoms": ["y", "n", ""],
    "last_exam_grade": ["none", "sev", ""],
}


def test_no_order_of_actions_raises_or_leaves_a_result_of_other_inputs(user, window, messages, monkeypatch):
    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", PASSPHRASE)
    set_up(passphrase=PASSPHRASE).close()
    rng, page, scored = random.Random(7), window.assess, 0
    monkeypatch.setattr(QDialog, "exec", lambda _: rng.randrange(2))
    buttons = [page.example_button, page.save_button, *page.other_patient.buttons, *page.last_values.buttons]
    for _ in range(ACTIONS):
        messages.answers = rng.choice([(), ("Discard", "Save as a new patient")])
        kind = rng.random()
        if kind < 0.65:
            name = rng.choice(list(TEXTS))
            user.fill(**{name: rng.choice(TEXTS[name])})
        elif kind < 0.9:
            if (button := rng.choice(buttons)).isVisible():
                user.click(button)
        elif kind < 0.95:
            user.press("Ctrl+N")
        else:
            user.press(f"Ctrl+{rng.randint(2, 6)}")
            window.open_page("Assess")
        if not QApplication.focusWidget():
            window.activateWindow()
        user.settle()
        if shown := page.result.assessment:
            scored += bool(shown.outcomes)
            assert shown == assess(**page.form.values())
        assert page.result.score.isVisible() == bool(shown and shown.outcomes)
    assert scored > ACTIONS / 20
