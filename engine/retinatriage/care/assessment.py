"""From checked inputs to an assessment: the one path that every interface takes."""

from collections.abc import Iterator

from retinatriage.care.result import Assessment, ModelVersion
from retinatriage.care.rules import decide
from retinatriage.errors import InputError
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.checking import Checked, check
from retinatriage.inputs.kinds import Quantity
from retinatriage.models.library import load_model
from retinatriage.models.pack import Pack
from retinatriage.settings import Settings, load_settings

YOUNGEST_AGE = 18


def assess(*, model: str | None = None, **inputs: object) -> Assessment:
    """Assess one patient: `assess(age=58, diabetes_years=12, hba1c="64 mmol/mol")`.

    A bare number is in the input's standard unit, and `None` is unknown. Raises `InputError` for an impossible or
    contradictory value. Valid input that cannot be scored gives empty `outcomes`, with the reason in `warnings`.
    """
    settings = load_settings()
    return assess_checked(check(inputs), load_model(model or settings.model), settings)


def assess_checked(given: Checked, pack: Pack, settings: Settings) -> Assessment:
    if given.problems:
        action = decide(Checked(given.entries, {}, given.today), settings.guideline)
        raise InputError(given.problems, action.text if action.level in ("urgent", "refer") else "")
    reason = _reason_for_no_score(given, pack)
    outcomes = {} if reason else pack.explain(pack.row(given.number))
    blanks = next(iter(outcomes.values())).swings if outcomes else (n for n in pack.inputs if n not in given.entries)
    cut = pack.card.threshold
    above = bool(outcomes and cut and outcomes[cut.outcome].risk >= (settings.threshold or cut.risk))
    return Assessment(
        model=ModelVersion(pack.id, pack.version),
        date=given.today,
        inputs=given.entries,
        outcomes=outcomes,
        missing=tuple(blanks),
        warnings=(reason,) if reason else tuple(_cautions(given, pack)),
        action=decide(given, settings.guideline, above),
    )


def _reason_for_no_score(given: Checked, pack: Pack) -> str | None:
    if given.yes("deceased"):
        return "No score: the patient is recorded as deceased."
    if given.has_retinopathy:
        return "No score: retinopathy is already known, so its grade decides the care."
    if (age := given.number("age")) is not None and age < YOUNGEST_AGE:
        return f"No score under age {YOUNGEST_AGE}: the model knows nothing of children. They still need eye exams."
    if given.entries.keys().isdisjoint(needed := pack.needs_one_of or pack.inputs):
        return f"No score yet: it needs {' or '.join(CATALOGUE[name].in_sentence for name in needed)}."
    return None


def _cautions(given: Checked, pack: Pack) -> Iterator[str]:
    for name, (low, high) in pack.card.ranges.items():
        spec, value = CATALOGUE[name], given.number(name)
        if isinstance(spec, Quantity) and value is not None and not low <= value <= high:
            typed = given.entries[name].typed
            span = spec.span(low, high, spec.unit_named(typed.partition(" ")[2]))
            yield f"{spec.label} {typed} is outside the training population ({span}), so the score is less certain."
    yield from (caution.text for caution in pack.card.cautions if given.choice(caution.input) == caution.answer)
