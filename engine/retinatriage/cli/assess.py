"""`retinatriage assess`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from retinatriage.care import wording
from retinatriage.care.assessment import assess_checked
from retinatriage.care.record import Patient
from retinatriage.care.result import Assessment
from retinatriage.care.sight import echoes
from retinatriage.care.what_if import WhatIf, what_if
from retinatriage.cli.arguments import FILE
from retinatriage.cli.output import echo_json, json_option
from retinatriage.errors import InputError, RefusedError
from retinatriage.files import write_whole
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.checking import check
from retinatriage.inputs.kinds import Day
from retinatriage.models.course.outcomes import FORECASTS, forecasts_of
from retinatriage.models.library import model_to_use
from retinatriage.settings import load_settings

if TYPE_CHECKING:
    from retinatriage.records.history import History

_INPUTS = "\b\nInputs (a bare number is in the first unit; urea=43 is bun in mg/dL urea):\n" + "\n".join(
    f"  {name:<29}{spec.accepts}" for name, spec in CATALOGUE.items()
)
_INPUTS += "\n\nA model that you trained may take more. `retinatriage models ID` names them."


@click.command(epilog=_INPUTS)
@click.argument("values", metavar="NAME=VALUE...", nargs=-1)
@click.option(
    "--model", metavar="ID", default="", help="One of `retinatriage models`, in place of the clinic's default."
)
@json_option
@click.option(
    "--what-if", "targets", metavar="NAME=VALUE", multiple=True, help="Also forecast at a lower hba1c or systolic_bp."
)
@click.option("--plot", type=FILE, help="Draw the waterfalls to a PNG, SVG or PDF file.")
@click.option("--report", type=FILE, help="Write the one-page report to a PDF file.")
@click.option("--fhir", type=FILE, help="Write a FHIR R4 RiskAssessment, with its Observations, to a JSON file.")
@click.option(
    "--patient", metavar="ID", default="", help="Whose assessment this is. Their record can raise the action."
)
@click.option("--save", is_flag=True, help="Keep it in the patient's history; a new ID makes a new patient.")
def assess(
    values: tuple[str, ...],
    model: str,
    as_json: bool,
    targets: tuple[str, ...],
    plot: Path | None,
    report: Path | None,
    fhir: Path | None,
    patient: str,
    save: bool,
) -> None:
    """Assess one patient: assess diabetes_years=12 "hba1c=64 mmol/mol"."""
    if save and not patient.strip():
        raise RefusedError("--save needs to know whose assessment this is. Add --patient ID.")
    if report and report.suffix.lower() != ".pdf":
        raise RefusedError(f"--report: {report.name} must end in .pdf.")
    settings = load_settings()
    pack = model_to_use(model, settings)  # First, since it may declare inputs.
    given = check(typed := _by_name(values))
    history, unread = _opened(save, bool(report or fhir)) if patient.strip() and not given.problems else (None, ())
    if chart := history.find_chart(patient) if history else None:
        from retinatriage.care.plan import with_record

        given = with_record(given, chart)
    assessment = assess_checked(given, pack, settings)
    assessment = replace(assessment, warnings=(*assessment.warnings, *unread))
    lowered = what_if(assessment, **_by_name(targets)) if targets else None
    # matplotlib and the database are imported only when asked for: each takes longer than the whole assessment.
    if plot and assessment.outcomes:
        from retinatriage.care.paper.picture import save_waterfalls

        save_waterfalls(assessment, plot, lowered)
    elif plot:
        click.echo(f"There is no score to draw, so {plot} was not written.", err=True)
    if report:
        from retinatriage.care.paper import page
        from retinatriage.care.paper import report as paper

        write_whole(report, page.pdf(paper.report(assessment, patient)))
    if fhir:
        from retinatriage.exchange.messages.export import fhir_bundle

        write_whole(fhir, fhir_bundle(assessment, patient))
    if history and save:
        history.save(patient, assessment)
        if not chart:
            _name_likely_duplicates(history, patient)
    elif history and not chart:
        for other in history.patients.likely_duplicates(Patient(patient)):
            click.echo(f"Nobody has the ID {patient}, so no record was used. Did you mean {other.id}?", err=True)
    if as_json:
        echo_json(vars(assessment) | {"what_if": lowered} if lowered else assessment)
    else:
        click.echo("\n".join((*_lines(assessment, lowered), *_dates_as_read(typed, assessment))))
        if save:
            click.echo(f"Saved for patient {patient}.")


def _dates_as_read(typed: dict[str, str], assessment: Assessment) -> Iterator[str]:
    for name, text in typed.items():
        entry = assessment.inputs.get(name)
        if isinstance(CATALOGUE.get(name), Day) and text.strip() and not (entry and entry.typed == text.strip()):
            reading = f"is read as {entry.typed}" if entry else "gives only the age"
            yield f"{CATALOGUE[name].label}: “{text}” {reading}."


def _name_likely_duplicates(history: "History", patient: str) -> None:
    for other in history.patients.likely_duplicates(history.patients.get(patient)):
        merge = f"retinatriage records merge {patient} {other.id}"
        click.echo(f"{patient} is a new patient, much like {other.id}. If they are one person: {merge}", err=True)


def _by_name(values: tuple[str, ...]) -> dict[str, str]:
    typed: dict[str, str] = {}
    for value in values:
        name, equals, text = value.partition("=")
        name = name.strip().lower()
        if not equals:
            raise InputError({value: 'Write NAME=VALUE, in quotes if it has a unit: "hba1c=64 mmol/mol".'})
        if name in typed:
            raise InputError({name: "It is given twice. Keep one."})
        typed[name] = text
    return typed


def _opened(save: bool, for_paper: bool) -> tuple["History | None", tuple[str, ...]]:
    """The history, or a warning if it is locked.

    It stays open until the command ends, so the key is asked for once and a backup follows the answer.
    """
    from retinatriage.cli.history import unlocked_history
    from retinatriage.records.errors import NeedsSetUpError

    try:
        return click.get_current_context().with_resource(unlocked_history(create=save)), ()
    except RefusedError as error:
        if save:
            raise
        if isinstance(error, NeedsSetUpError):
            return None, ()
        if for_paper:
            raise RefusedError(f"The patient’s record may call for more. {error} Or leave out --patient.") from error
        click.echo(f"{wording.WITHOUT_RECORD} {error}", err=True)
        return None, (wording.WITHOUT_RECORD,)


def _lines(assessment: Assessment, lowered: WhatIf | None) -> Iterator[str]:
    yield f"{assessment.action.level.upper()}: {assessment.action.text}"
    yield from (f"  {reason}" for reason in assessment.action.reasons)
    for name, estimate in assessment.present.items():
        yield f"\n{estimate.label}: {wording.in_100(estimate.risk)} ({wording.likely_range(estimate)})"
        yield f"  The population's risk is {wording.in_100(estimate.baseline)}."
        yield from (f"  {reason}" for reason in wording.main_reasons(assessment, name))
    for outcome in assessment.forecast_outcomes:
        yield f"\n{assessment.outcomes[outcome].label}, forecast:"
        for name in forecasts_of(outcome):
            estimate, period = assessment.outcomes[name], FORECASTS[name].period
            yield f"  Within {period}: {wording.in_100(estimate.risk)} ({wording.likely_range(estimate)})"
        if lowered:
            yield f"  {wording.what_if_sentence(assessment, lowered, outcome)}"
    yield ""
    if assessment.course:
        yield wording.FORECASTS_REST_ON
    if lowered:
        yield from lowered.notes
    yield from echoes(assessment.inputs)
    yield from filter(None, (*assessment.warnings, *assessment.notes, wording.what_is_missing(assessment)))
    yield wording.NEVER_INSTEAD_OF_AN_EXAM
    yield f"Model {wording.models(assessment)}."
