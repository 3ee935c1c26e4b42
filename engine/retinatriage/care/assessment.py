"""From checked inputs to an assessment: the one path that every interface takes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from retinatriage.care import panel, wording
from retinatriage.care.answers import (
    GOOD_SIGHT,
    answer,
    blanks_as_signs,
    cautions,
    high_risk_from,
    named_threshold,
    reason_for_no_score,
)
from retinatriage.care.outlook import exam_date_to_name, exam_in_words, exam_of
from retinatriage.care.result import REFERRALS, Assessment, ModelVersion, eye_of
from retinatriage.care.rules import decide
from retinatriage.care.sight import earlier_acuities
from retinatriage.care.state import PatientState
from retinatriage.errors import InputError
from retinatriage.inputs.checking import Checked, check
from retinatriage.inputs.vision import EYES, PER_EYE, doubts
from retinatriage.models.course.forecaster import forecaster_for
from retinatriage.models.course.outcomes import EXAM_INPUTS
from retinatriage.models.estimate import Estimate
from retinatriage.models.eyes import inputs_of, is_for_one_eye
from retinatriage.models.library import load_model, model_to_use
from retinatriage.models.pack import Pack
from retinatriage.models.superseded import moved_notice
from retinatriage.settings import Settings, load_settings


def assess(
    *, model: str | None = None, earlier: Assessment | Mapping[str, object] | None = None, **inputs: object
) -> Assessment:
    """Assess one patient: `assess(age=58, diabetes_years=12, hba1c="64 mmol/mol")`.

    A bare number is in the input's standard unit, and `None` is unknown. Raises `InputError` for an impossible or
    contradictory value. Valid input that cannot be scored gives empty `outcomes`, with the reason in `warnings`.
    Acuities are compared with those of `earlier`: a result, or a visit's values with their `date`.
    """
    settings = load_settings()
    pack = model_to_use(model, settings)  # First, since it may declare inputs.
    given = check(inputs)
    if earlier:
        given = replace(given, earlier=earlier_acuities(earlier, given.today))
    result = assess_checked(given, pack, settings)
    if settings.superseded and not model:
        return replace(result, notes=(*result.notes, moved_notice(settings.superseded)))
    return result


def inputs_in_use(settings: Settings) -> tuple[str, ...]:
    """Every input that can move a risk when no model is named."""
    own = load_model(settings.model)
    packs = [panel.with_vision(own, settings, PER_EYE), *panel.eye_models(own, settings, PER_EYE)]
    return tuple(dict.fromkeys(name for pack in packs for name in inputs_used_by(pack)))


def inputs_used_by(pack: Pack) -> tuple[str, ...]:
    """Return a pack's own inputs, and those of the last exam if the course model applies to it."""
    return (*inputs_of(pack), *(EXAM_INPUTS if forecaster_for(pack) else ()))


def assess_checked(given: Checked, pack: Pack, settings: Settings) -> Assessment:
    """Assess checked inputs. If `pack` is the clinic's model, vision tests bring in the models that take them."""
    if given.problems:
        action = decide(given, settings.guideline)
        raise InputError(given.problems, action.text if action.level in REFERRALS else "")
    tests = [name for name in given.entries if name in PER_EYE and given.number(name) is not None]
    main = panel.with_vision(pack, settings, tests)
    reason = reason_for_no_score(given, main)
    others = [other for other in panel.eye_models(pack, settings, tests) if not reason_for_no_score(given, other)]
    if not given.has_retinopathy or (main.id == panel.VISION and not reason):
        # `vision` answers the question of oedema from the same tests, unless retinopathy is worse than mild.
        others = [other for other in others if other.id != panel.OEDEMA_TASK]

    outcomes: dict[str, Estimate] = {}
    speaking: list[Pack] = []
    withheld: list[str] = []
    for each in others if reason else (main, *others):
        said = answer(given, each)
        withheld += said.withheld
        if new := {name: estimate for name, estimate in said.outcomes.items() if name not in outcomes}:
            outcomes |= new
            speaking.append(each)
            if each is main and main is not pack:
                speaking.append(pack)

    blanks = next(iter(outcomes.values())).swings if outcomes else (n for n in pack.inputs if n not in given.entries)
    forecaster = forecaster_for(main) if any(each is main for each in speaking) else None
    exam, graded_clear = exam_of(given), given.choice("last_exam_grade") == "none"
    last_exam = exam_in_words(exam.findings.item(), exam.days.item(), graded_clear, exam_date_to_name(given))
    warnings = [*filter(None, [reason]), *doubts(given.entries)]
    warnings += [text for each in speaking for text in cautions(given, each)] if outcomes else withheld
    warnings += [text for each in speaking for text in blanks_as_signs(given, each)]
    first, *rest = (ModelVersion(each.id, each.version) for each in speaking or [main])
    typed, dates = (given.typed, given.dates) if isinstance(given, PatientState) else (given.entries, {})
    on_record = {name: entry for name, entry in given.entries.items() if typed.get(name) != entry}
    return Assessment(
        model=first,
        date=given.today,
        inputs=typed,
        on_record=on_record,
        recorded_on={name: dates[name] for name in on_record if name in dates},
        oedema=given.oedema if isinstance(given, PatientState) else {},
        outcomes=outcomes,
        missing=tuple(name for name in blanks if not _is_moot(given, name)),
        warnings=tuple(dict.fromkeys(warnings)),
        action=decide(
            given, settings.guideline, high_risk_from(given, main, settings, outcomes), named_threshold(main, settings)
        ),
        other_models=tuple(rest),
        notes=(*withheld, *_notes(outcomes, speaking, tests)) if outcomes else (),
        course=forecaster.chain.course.version if forecaster else "",
        last_exam=last_exam if forecaster else "",
        under_a_specialist=isinstance(given, PatientState) and "seen_for_referable" in given.circumstances,
        is_an_emergency=isinstance(given, PatientState) and given.is_an_emergency,
    )


def _is_moot(given: Checked, name: str) -> bool:
    """Say whether a blank is not worth naming. Nobody tries a pinhole on an eye that sees well."""
    presenting = given.number(name.replace("corrected_", "")) if name.endswith("_corrected_acuity") else None
    return presenting is not None and presenting <= GOOD_SIGHT


def _notes(outcomes: Mapping[str, Estimate], speaking: Sequence[Pack], tests: Sequence[str]) -> Iterator[str]:
    if any(pack.card.asked_of == "no known diabetes" for pack in speaking):
        yield wording.TEST_HBA1C
    if (own := [pack.id for pack in speaking if is_for_one_eye(pack)]) and len(own) < len(speaking):
        yield (
            f"Results of {' and '.join(own)} come from other patients than the main model’s, and can disagree with it."
        )
    used = {name for estimate in outcomes.values() for name in estimate.contributions if name in PER_EYE}
    if bare := [eye for eye in EYES if eye in map(eye_of, outcomes) and all(PER_EYE[n].eye != eye for n in used)]:
        which = f"The {bare[0]} eye has no" if len(bare) == 1 else "Neither eye has a"
        yield f"{which} test that the model can use, so its figures rest on the other entries."
    if used:
        is_vision = speaking[0].id == panel.VISION
        yield f"{wording.CONFOUNDERS} {wording.TESTS_ADD_LITTLE}" if is_vision else wording.CONFOUNDERS
    elif tests and not any(panel.takes_eye_tests(pack, tests) for pack in speaking):
        yield f"Model {speaking[0].id} does not use the vision tests that were entered."
