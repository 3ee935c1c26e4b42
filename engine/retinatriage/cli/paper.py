"""One patient's pages, for `retinatriage referral` and `plan`. Importing it brings matplotlib."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import click

from retinatriage.care.paper.handout import handout
from retinatriage.care.paper.letterhead import letterhead_of
from retinatriage.care.paper.page import pdf
from retinatriage.care.paper.report import report
from retinatriage.care.plan import patient_state, plan
from retinatriage.cli.history import echo_plan, unlocked_history
from retinatriage.cli.unlocking import question_date
from retinatriage.errors import RefusedError
from retinatriage.files import check_output, write_whole
from retinatriage.programme.letters.layout import lay_out, write_pdf
from retinatriage.programme.letters.referral import draft_referral, log_referral, remembering
from retinatriage.settings import change_settings, load_settings


def write_referral_letter(
    patient_id: str,
    path: Path,
    reason: str | None,
    urgent: bool,
    to: str | None,
    note: str | None,
    clinician: str | None,
) -> None:
    """With a `reason`, the clinician refers the patient although no rule may."""
    _check_name(path)
    settings, today = load_settings(), date.today()
    letterhead = letterhead_of(settings)
    if clinician is not None:
        letterhead = replace(letterhead, clinician=clinician.strip())
    to = settings.last_recipient if to is None else to
    with unlocked_history(create=False) as history:
        chart = history.chart(patient_id)
        if reason is not None:
            draft = draft_referral(chart, today, letterhead, to, reason, "urgent" if urgent else "refer")
        elif patient_state(chart, today).referral:
            draft = draft_referral(chart, today, letterhead, to, note or "")
        else:
            raise RefusedError(f"Patient {chart.patient.id} has no open referral. To refer them, add --open REASON.")
        try:
            draft.check_sender()
        except RefusedError as error:
            raise RefusedError(f"{error} Give it once: retinatriage clinic --name TEXT --phone TEXT.") from None
        question_date(history)
        write_pdf(path, lay_out(draft.batch))
        log_referral(history, draft)
        chart = history.chart(patient_id, audited=False)
    change_settings(**remembering(draft.to, settings))
    click.echo(f"The letter to {draft.to or 'the eye specialist'} is in {path}, which is not encrypted.")
    echo_plan(chart)


def write_plan(patient_id: str, report_path: Path | None, handout_path: Path | None, language: str) -> None:
    paths = {kind: path for kind, path in (("report", report_path), ("handout", handout_path)) if path}
    for path in paths.values():
        _check_name(path)
    if report_path and handout_path and report_path.resolve() == handout_path.resolve():
        raise RefusedError("The report and the handout need a file each.")
    with unlocked_history(create=False) as history:
        chart = history.chart(patient_id)
        planned, who = plan(chart, load_settings()), (chart.patient.id, chart.patient.name)
        pages = {
            kind: report(planned, *who) if kind == "report" else handout(planned, language, *who) for kind in paths
        }
        for kind, path in paths.items():
            write_whole(path, pdf(pages[kind]))
            history.note_export(patient_id, kind)
            click.echo(f"The {kind} is in {path}, which is not encrypted.")
    echo_plan(chart)


def _check_name(path: Path) -> None:
    if path.suffix.lower() != ".pdf":
        raise RefusedError(f"{path.name} must end in .pdf.")
    check_output(path)
