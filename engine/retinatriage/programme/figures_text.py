"""The programme's figures in words, as tables and as JSON, for the page, the command and the report."""

from typing import Any, NamedTuple

from retinatriage.models.card_text import Section
from retinatriage.plots.rates import RateTrend
from retinatriage.programme.events import RESULT_DAYS
from retinatriage.programme.figures import FIGURES, ON_ONE_DAY, Group, Rate, Rates, Summary
from retinatriage.programme.pathway import FigureName

NOT_CERTIFIED = "These are Retina Triage’s own definitions. None is a certified measure."


class Wording(NamedTuple):
    title: str
    short: str
    """For the head of a column."""
    counted: str
    others: str
    """With `counted`, the patients in the numerator and those who are not."""
    more_is_better: bool
    keys: tuple[str, str, str]
    """In JSON: the denominator, the numerator and their ratio."""
    definition: str


WORDING: dict[FigureName, Wording] = {
    "coverage": Wording(
        "Coverage",
        "Coverage",
        "Up to date",
        "Not up to date",
        True,
        ("eligible", "up_to_date", "coverage"),
        "Of the patients who are not excluded, those whose last gradable exam or specialist’s visit is within the "
        "interval of their plan.",
    ),
    "uptake": Wording(
        "Uptake",
        "Uptake",
        "Invited, and attended",
        "Invited, and not yet attended",
        True,
        ("invitations", "invitations_taken_up", "uptake"),
        "Of the invitations that began in the period, those that have led to an exam so far. Repeated calls and "
        "letters count once, and the latest months are still rising.",
    ),
    "missed": Wording(
        "Missed appointments",
        "Missed",
        "Missed an appointment",
        "Kept an appointment",
        False,
        ("appointments", "missed_appointments", "missed_share"),
        f"Of the period’s screening appointments, those marked as missed, or with no sign of attendance {RESULT_DAYS} "
        "days later. A late result corrects this.",
    ),
    "in_time": Wording(
        "Referrals in time",
        "In time",
        "Seen in time",
        "Not seen in time",
        True,
        ("referrals_due", "referrals_seen_in_time", "seen_in_time_share"),
        "Of the referrals that were seen or passed their deadline in the period, whichever came first, those that a "
        "specialist saw by the deadline. An open one that was overdue before its patient was imported is left out.",
    ),
    "urgent_in_time": Wording(
        "Urgent ones in time",
        "Urgent",
        "Urgent, and seen in time",
        "Urgent, and not seen in time",
        True,
        ("urgent_referrals_due", "urgent_referrals_seen_in_time", "urgent_seen_in_time_share"),
        "Of the urgent referrals that were seen or passed their deadline in the period, those seen by the deadline.",
    ),
    "overdue": Wording(
        "Overdue referrals",
        "Overdue",
        "Referral overdue",
        "Referral open, and not overdue",
        False,
        ("open_referrals", "overdue_referrals", "overdue_share"),
        "Of the open referrals, those past their deadline. An excluded patient’s referral counts too.",
    ),
    "referable": Wording(
        "Referable exams",
        "Referable",
        "Referable disease found",
        "No referable disease found",
        False,
        ("graded_exams", "referable_exams", "referable_share"),
        "Of the period’s graded exams, those with moderate or worse retinopathy or macular oedema.",
    ),
    "cases": Wording(
        "Cases found",
        "Found / expected",
        "Cases found",
        "Examined, and not a case",
        False,
        ("exams_with_a_risk", "cases_found", "cases_share"),
        "Referable exams, against the sum of the risks from what was known before each. An exam with no earlier risk "
        "counts on neither side.",
    ),
}


def percent(rate: Rate) -> str:
    """Round to a whole percentage, but never to 0% or 100% unless it is so."""
    if rate.share is None:
        return "–"
    rounded = round(100 * rate.share)
    if rounded == 0 and rate.part:
        return "<1%"
    return ">99%" if rounded == 100 and rate.part < rate.whole else f"{rounded}%"


def headline(figure: FigureName, rate: Rate) -> str:
    return f"{rate.part:,}" if figure in ("cases", "overdue") else percent(rate)


def basis(figure: FigureName, rate: Rate) -> str:
    if figure == "overdue":
        return f"of {rate.whole:,} open"
    if not rate.whole:
        return "nothing to count"
    return f"{rate.expected:,.1f} expected" if figure == "cases" else f"{rate.part:,} of {rate.whole:,}"


def cell(figure: FigureName, rate: Rate) -> str:
    if not rate.whole:
        return "–"
    if figure == "cases":
        return f"{rate.part:,} / {rate.expected:,.1f}"
    return f"{headline(figure, rate)} of {rate.whole:,}"


def period_in_words(summary: Summary) -> str:
    first, last = summary.period
    began = ", when the register began" if summary.as_of > last else ""
    return f"{first} to {last}. Coverage and open referrals are those of {summary.as_of}{began}."


def stages_in_words(summary: Summary) -> str:
    counts = ", ".join(f"{count:,} {stage}" for stage, count in summary.stages.items() if count)
    return f"The worklist’s stages on {summary.today}: {counts}." if counts else "The register is empty."


def group_name(group: Group) -> str:
    return "(other groups)" if group.name is None else group.name or "(blank)"


def overall(summary: Summary) -> Section:
    rows = [(WORDING[name].title, headline(name, rate), basis(name, rate)) for name, rate in summary.rates.items()]
    return Section("Figures", (stages_in_words(summary),), ("Figure", "Result", "Basis"), tuple(rows))


def split(summary: Summary) -> Section:
    header = (summary.by, "Patients", *(WORDING[figure].short for figure in FIGURES))
    rows = [(group_name(group), f"{group.patients:,}", *cells(group.rates)) for group in summary.groups]
    return Section(f"By {summary.by}", (), header, tuple(rows))


def over_time(summary: Summary) -> Section:
    header = ("Up to", *(WORDING[figure].short for figure in FIGURES))
    return Section("Over time", (), header, tuple((str(part.last), *cells(rates)) for part, rates in summary.trend))


def cells(rates: Rates) -> list[str]:
    return [cell(figure, rates[figure]) for figure in FIGURES]


def trend(summary: Summary, figure: FigureName) -> RateTrend:
    by_years = any((part.last - part.first).days > 31 for part, _ in summary.trend)
    labels = [f"{part.last:%Y}" if by_years else f"{part.last:%Y-%m}" for part, _ in summary.trend]
    rates, unit = [rates[figure] for _, rates in summary.trend], "year" if by_years else "month"
    title = WORDING[figure].title + (f", at the end of each {unit}" if figure in ON_ONE_DAY else f", by {unit}")
    if figure not in ("cases", "overdue"):
        return RateTrend(title, labels, {WORDING[figure].title: [rate.share for rate in rates]}, are_shares=True)
    own, other = ("Found", "Expected") if figure == "cases" else ("Overdue", "Open")
    series: dict[str, list[float | None]] = {own: [], other: []}
    for rate, (_, all_rates) in zip(rates, summary.trend, strict=True):
        known = rate.whole > 0 or (figure == "overdue" and all_rates["coverage"].whole > 0)
        series[own].append(rate.part if known else None)
        series[other].append((rate.expected if figure == "cases" else rate.whole) if known else None)
    return RateTrend(title, labels, series, are_shares=False)


def as_json(summary: Summary) -> dict[str, Any]:
    return {
        "from": summary.period.first,
        "to": summary.period.last,
        "as_of": summary.as_of,
        **_flat(summary.rates),
        "stages": summary.stages,
        "trend": [{"from": part.first, "to": part.last, **_flat(rates)} for part, rates in summary.trend],
        "by": summary.by or None,
        "groups": [{"value": group.name, "patients": group.patients, **_flat(group.rates)} for group in summary.groups],
    }


def _flat(rates: Rates) -> dict[str, float | None]:
    flat: dict[str, float | None] = {}
    for figure, rate in rates.items():
        flat.update(zip(WORDING[figure].keys, (rate.whole, rate.part, rate.share), strict=True))
    return flat | {"cases_expected": round(rates["cases"].expected, 4)}
