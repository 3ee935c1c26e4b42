"""Which section of the manual explains each part of the window."""

from collections.abc import Iterator

from PySide6.QtWidgets import QWidget

CONTENTS = "README.md"

TOPICS = {
    "pages.assess": "clinic/clinician.md#see-a-patient",
    "pages.assess.lab_files": "clinic/clinician.md#fill-the-form-from-a-lab-file",
    "pages.assess.lab_files.codes": "it/lab-files.md#unknown-codes",
    "pages.assess.opinions": "clinic/clinician.md#read-the-result",
    "pages.clinic": "clinic/coordinator.md#set-up-the-clinic",
    "pages.clinic.keys": "clinic/coordinator.md#keep-the-records-safe",
    "pages.clinic.logs": "it/history.md#the-audit-trail",
    "pages.clinic.reminder": "clinic/coordinator.md#keep-the-records-safe",
    "pages.clinic.safekeeping": "clinic/coordinator.md#keep-the-records-safe",
    "pages.models": "analysts/models.md",
    "pages.patients": "clinic/clinician.md#look-back-or-correct-a-record",
    "pages.patients.plan_actions": "clinic/clinician.md#overrule-the-plan",
    "pages.programme": "clinic/coordinator.md#see-how-the-programme-is-doing",
    "pages.validation": "analysts/validation.md",
    "pages.worklist": "clinic/coordinator.md#make-the-calls",
    "pages.worklist.columns_dialog": "clinic/coordinator.md#import-a-list",
    "pages.worklist.identities": "clinic/coordinator.md#check-identities",
    "pages.worklist.letters": "clinic/coordinator.md#send-letters",
    "pages.worklist.letters.editor": "it/letters.md",
    "safety": "clinic/coordinator.md#keep-the-records-safe",
    "widgets.details": "clinic/clinician.md#read-the-result",
    "widgets.field_map": "clinic/vision-tests.md#field-screening",
    "widgets.forecast": "clinic/clinician.md#read-the-result",
    "widgets.paper_buttons": "clinic/clinician.md#print-or-copy",
    "widgets.preview": "clinic/clinician.md#print-or-copy",
    "widgets.referral_letter": "clinic/clinician.md#refer-a-patient",
    "widgets.result": "clinic/clinician.md#read-the-result",
    "widgets.vision": "clinic/vision-tests.md",
}
"""By the module or package of `retinatriage_gui` that defines a widget. The longest name that fits is taken."""


def topic_for(focused: QWidget, page: QWidget) -> str:
    """Return the topic of the focused widget, or of the nearest that holds it, or else of the page."""
    for widget in (*_outwards(focused), page):
        module = type(widget).__module__.removeprefix("retinatriage_gui.")
        while module:
            if module in TOPICS:
                return TOPICS[module]
            module = module.rpartition(".")[0]
    return CONTENTS


def _outwards(widget: QWidget | None) -> Iterator[QWidget]:
    while widget:
        yield widget
        widget = widget.parentWidget()
