"""The patient's large-print handout."""

from collections.abc import Iterable, Mapping
from datetime import date
from functools import partial

from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from retinatriage.care.paper.findings import Findings
from retinatriage.care.paper.handout_numbers import Numbers, numbers_of
from retinatriage.care.paper.letterhead import Letterhead
from retinatriage.care.paper.page import ACCENT, LEVEL_COLOURS, Page, Style, fitted, rounded
from retinatriage.care.paper.translations import Words, words_in
from retinatriage.care.result import REFERRALS, Assessment
from retinatriage.care.wording import count_in_100
from retinatriage.errors import RefusedError
from retinatriage.inputs.typed_dates import Period
from retinatriage.plots.palette import LIGHT

BODY, STRONG, TITLE, SMALL = Style(16), Style(16, bold=True), Style(16, ACCENT, bold=True), Style(10, LIGHT.muted)
PADDING, GAP = 12, 11
ICON_WIDTH, ICON_HEIGHT = 12.0, 13.4


def handout(
    assessment: Assessment,
    language: str = "en",
    patient_id: str = "",
    name: str = "",
    letterhead: Letterhead | None = None,
    goals: Mapping[str, object] | None = None,
) -> Figure:
    """`goals` are the targets of the what-if: by default the usual ones, and `{}` for none."""
    if assessment.action.next_exam is None:
        raise RefusedError("There is no handout for a patient who is recorded as deceased.")
    words = words_in(language)
    numbers = numbers_of(assessment, words, goals)
    return fitted(partial(_draw, assessment, words, numbers, patient_id, name), letterhead)


def _draw(
    assessment: Assessment, words: Words, numbers: Numbers | None, patient_id: str, name: str, page: Page
) -> float:
    findings = Findings.of(assessment)
    is_emergency = assessment.is_an_emergency or findings.typed("sudden_symptoms") == "yes"
    identifier = patient_id and words["id"].format(id=patient_id)
    top = page.heading(words["title"], _day(assessment.date, words), name, identifier, 11, words)

    ink, tint = LEVEL_COLOURS[assessment.action.level]
    inner = page.width - 2 * PADDING
    action = words["same_day"] if is_emergency else _action(assessment, words)
    y = page.write(action, Style(19, bold=True), top + PADDING - 4, PADDING, inner)
    if is_emergency:
        y = page.write(_where_to_go(page.letterhead, words), STRONG, y + 2, PADDING, inner)
    elif page.letterhead.phone:
        y = page.write(words["call_us"].format(phone=page.letterhead.phone), BODY, y + 2, PADDING, inner)
    page.panel(top, y := y + PADDING - 4, tint, ink)

    # In an emergency there is one thing to do, and an old result could only cast doubt on it.
    if not is_emergency:
        y = _exam(page, findings, assessment.action.level in REFERRALS, words, y)
    if "pregnancy" in findings.circumstances:
        y = _section(page, words["pregnancy_title"], [words["pregnancy"]], y)
    elif "year_after_birth" in findings.circumstances:
        y = _section(page, words["pregnancy_title"], [words["after_pregnancy"]], y)
    if numbers:
        y = _risk(page, numbers, words, y + GAP)
    y = _section(page, words["why_title"], [words["why"]], y)
    y = _warning_signs(page, words, y + GAP)
    if not is_emergency:
        y = page.write(_where_to_go(page.letterhead, words), STRONG, y + 2)
    y = page.write(words["translation"], SMALL, y + 4)
    return page.write(words["undrawable"], SMALL, y) if page.has_undrawable else y


def _exam(page: Page, findings: Findings, is_referred: bool, words: Words, y: float) -> float:
    found = list(findings.for_the_patient(words))
    if not found:
        return y
    if findings.typed("stable_treated") == "yes" and not is_referred:
        found.append(words["treated"])
    if is_referred and not findings.has_oedema and findings.typed("last_exam_grade") in ("none", "mild"):
        found.append(words["go_all_the_same"])
    examined = findings.period("last_exam_date")
    return _section(page, _exam_title(examined, words) if examined else words["undated_exam_title"], found, y)


def _exam_title(examined: Period, words: Words) -> str:
    if examined.is_a_day:
        return str(words["exam_title"]).format(date=_day(examined.first, words))
    if examined.is_a_week:
        return str(words["undated_exam_title"])
    title = words["exam_title_year" if examined.is_a_year else "exam_title_month"]
    return str(title).format(month=words["months"][examined.first.month - 1], year=examined.first.year)


def _section(page: Page, title: str, paragraphs: Iterable[str], y: float) -> float:
    y = page.write(title, TITLE, y + GAP)
    for paragraph in paragraphs:
        y = page.write(paragraph, BODY, y)
    return y


def _action(assessment: Assessment, words: Words) -> str:
    action = assessment.action
    assert action.next_exam  # `handout` has refused the one action that has none.
    timing = "later" if action.next_exam > assessment.date else "now"
    said = str(words[f"{action.level}_{timing}"]).format(date=_day(action.next_exam, words))
    if assessment.under_a_specialist and action.level not in REFERRALS:
        return f"{words['keep_specialist']} {said}"
    return said


def _where_to_go(letterhead: Letterhead, words: Words) -> str:
    if letterhead.emergency:
        return str(words["emergency_place"]).format(place=letterhead.emergency.rstrip(". "))
    return str(words["nearest_emergency"])


def _warning_signs(page: Page, words: Words, y: float) -> float:
    y = page.write(words["warning_title"], Style(16, LEVEL_COLOURS["urgent"][0], bold=True), y)
    for sign in words["warning_signs"]:
        page.write("•", BODY, y)
        y = page.write(sign, BODY, y, BODY.size)
    return y


def _day(day: date, words: Words) -> str:
    return str(words["date"]).format(day=day.day, month=words["months"][day.month - 1], year=day.year)


def _risk(page: Page, numbers: Numbers, words: Words, top: float) -> float:
    shaded, _ = count_in_100(numbers.pictured.risk)
    people = [(place % 10 * ICON_WIDTH, top + 4 + place // 10 * ICON_HEIGHT) for place in range(100)]
    page.fill(_icons(people[:shaded]), ACCENT, ACCENT)
    page.fill(_icons(people[shaded:]), LIGHT.paper, LIGHT.muted)

    x = 10 * ICON_WIDTH + PADDING
    y = page.write(numbers.headline, STRONG, top, x)
    y = page.write(" ".join(numbers.sentences), BODY, y, x)
    return page.write(numbers.what_if, BODY, max(y, top + 4 + 10 * ICON_HEIGHT) + 5)


def _icons(places: Iterable[tuple[float, float]]) -> Path:
    """Return a head and shoulders at each place."""
    person = Path.make_compound_path(Path.circle((4.8, 3), 2.5), rounded(0.4, 6.4, 8.8, 6, 2.7))
    return Path.make_compound_path(*(person.transformed(Affine2D().translate(*place)) for place in places))
