"""What is known of a patient's eyes and health, sorted and worded for a page. This module needs no matplotlib."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Self

from retinatriage.care.circumstances import circumstances_of
from retinatriage.care.paper.translations import Words
from retinatriage.care.result import Assessment
from retinatriage.care.sight import worked_out
from retinatriage.care.values import is_measurement
from retinatriage.inputs.catalogue import CATALOGUE, EYE_GRADES, SYMPTOM_DETAILS, SYMPTOMS
from retinatriage.inputs.checking import Checked
from retinatriage.inputs.kinds import Day, Entry
from retinatriage.inputs.symptoms import described
from retinatriage.inputs.typed_dates import Period, period_of, spelled, with_dates_spelled
from retinatriage.inputs.vision import DEFICITS, EYES, PER_EYE, Eye

NOT_RECORDED = "not recorded"
EXAM_BEFORE = "The exam before"
_SAID_WITH_THE_EYES = {
    *PER_EYE,
    *EYE_GRADES,
    "last_exam_date",
    "last_exam_grade",
    "known_oedema",
    "previous_exam_clear",
}
_OEDEMA = {True: "yes", False: "no", None: NOT_RECORDED}


@dataclass(frozen=True)
class Findings:
    entries: Mapping[str, Entry]
    dates: Mapping[str, date]
    """The day on which a value was measured, for those to be shown with it."""
    today: date
    oedema: Mapping[Eye, bool]

    @classmethod
    def of(cls, assessment: Assessment, dates: Mapping[str, date] | None = None) -> Self:
        """`dates` holds the days of typed inputs that are older than the visit."""
        known = {**assessment.recorded_on, **(dates or {})}
        older = {name: day for name, day in known.items() if day != assessment.date}
        return cls(assessment.all_inputs, older, assessment.date, assessment.oedema)

    def typed(self, name: str) -> str:
        return self.entries[name].typed if name in self.entries else ""

    def period(self, name: str) -> Period | None:
        return period_of(self.entries[name]) if name in self.entries else None

    def when(self, name: str) -> str:
        """Return a date as paper gives it, no more exactly than it is known."""
        return period.spelled if (period := self.period(name)) else ""

    def duration(self) -> str:
        """Return “for 12 years”, or “since 2014” where no more is known."""
        if "diabetes_years" not in self.entries:
            return ""
        diagnosed = self.period("diagnosis_date") if self.entries["diabetes_years"].derived_from else None
        return (
            f"since {diagnosed.spelled}"
            if diagnosed and not diagnosed.is_a_day
            else f"for {self.dated('diabetes_years')}"
        )

    def dated(self, name: str, text: str = "") -> str:
        """Return a value with its day. Without that, an old lab would pass for new."""
        if isinstance(CATALOGUE[name], Day):
            return self.when(name)
        text, day = text or self.entries[name].shown, self.dates.get(name)
        return f"{text} ({spelled(day)})" if day and (is_measurement(name) or name in PER_EYE) else text

    @property
    def circumstances(self) -> Mapping[str, date]:
        return circumstances_of(Checked(self.entries, {}, self.today))

    @property
    def has_oedema(self) -> bool:
        return self.typed("known_oedema") == "yes"

    @property
    def eye_grades(self) -> tuple[str, ...]:
        """The right and the left eye's grades, one of which may be blank, if they give the exam's grade."""
        grades = tuple(map(self.typed, EYE_GRADES))
        return grades if any(grades) and self.typed("last_exam_grade") in ("", *grades) else ()

    def exam_rows(self) -> list[tuple[str, ...]]:
        """Return the last exam as rows of a label and each eye's result, or of a label and one result for both."""
        rows: list[tuple[str, ...]] = []
        if grades := self.eye_grades:
            rows.append(("Retinopathy", *(grade or NOT_RECORDED for grade in grades)))
        elif grade := self.typed("last_exam_grade"):
            rows.append(("Retinopathy", f"{grade} (worse eye)" if grade != "none" else grade))
        elif self.typed("known_retinopathy") == "yes":
            rows.append(("Retinopathy", "known, with no grade on record"))
        elif self.typed("last_exam_date"):
            rows.append(("Retinopathy", NOT_RECORDED))
        if self.oedema and any(self.oedema.values()) == self.has_oedema:
            rows.append(("Macular oedema", *(_OEDEMA[self.oedema.get(eye)] for eye in EYES)))
        elif answer := self.typed("known_oedema"):
            rows.append(("Macular oedema", "yes (eye not recorded)" if answer == "yes" else answer))
        return rows

    def sight_rows(self, conversions: bool) -> list[tuple[str, ...]]:
        """Return each vision test's label, and the right and the left eye's result."""
        converted = worked_out(self.entries)
        rows: dict[str, dict[Eye, str]] = {}
        for name, each in PER_EYE.items():
            if name in self.entries:
                text = converted.get(each.spec.label, self.typed(name)) if conversions else self.typed(name)
                rows.setdefault(each.label, dict.fromkeys(EYES, "not tested"))[each.eye] = self.dated(name, text)
        for label in DEFICITS:
            for eye in EYES:
                if text := converted.get(f"{label}, {eye} eye", ""):
                    rows.setdefault(label, dict.fromkeys(EYES, "not tested"))[eye] = text
        return [(label, *eyes.values()) for label, eyes in rows.items()]

    def eye_table(self, conversions: bool = True) -> list[tuple[str, ...]]:
        """Return all that is known of the eyes, with a head row if any is by eye. `conversions` are of acuities."""
        examined = self.when("last_exam_date")
        rows = [*self.exam_rows(), *self.sight_rows(conversions)]
        if any(len(row) > len(EYES) for row in rows):
            # One result for both stands under the right eye's head.
            rows = [(row[0], "none in either eye") if row[1:] in (("no",), ("none",)) else row for row in rows]
            rows.insert(0, ("", "Right eye", "Left eye"))
        undated = f"date {NOT_RECORDED}" if self.eye_grades or self.typed("last_exam_grade") else "none on record"
        if clear := self.typed("previous_exam_clear"):
            rows.append(
                (EXAM_BEFORE, "clear in both eyes" if clear == "yes" else "showed disease, or could not be graded")
            )
        return [("Last eye exam", examined or undated), *rows]

    def symptoms(self) -> str:
        """Return the symptoms, or those that were denied, or nothing if nobody asked."""
        if said := with_dates_spelled(described(self.entries)):
            has_both = all(self.typed(name) == "yes" for name in SYMPTOMS)
            return f"{said}; also gradual symptoms" if has_both else said
        denied = [name.partition("_")[0] for name in SYMPTOMS if self.typed(name) == "no"]
        return f"No {' or '.join(denied)} eye symptoms" if denied else ""

    def other_values(self, but: str = "") -> list[tuple[str, str]]:
        """Return the label and the dated value of each input that is not among the eyes' findings or the symptoms."""
        said = {*_SAID_WITH_THE_EYES, *SYMPTOMS, *SYMPTOM_DETAILS, but}
        return [(CATALOGUE[name].label, self.dated(name)) for name in self.entries if name not in said]

    def blood_pressure(self) -> str:
        """Return the likes of "148/86 mmHg", or the systolic alone where the two were not taken together."""
        if "systolic_bp" not in self.entries:
            return ""
        if "diastolic_bp" in self.entries and self.dates.get("systolic_bp") == self.dates.get("diastolic_bp"):
            systolic, diastolic = (self.entries[name] for name in ("systolic_bp", "diastolic_bp"))
            return self.dated("systolic_bp", f"{systolic.shown.partition(' ')[0]}/{diastolic.shown}")
        return self.dated("systolic_bp", f"systolic {self.entries['systolic_bp'].shown}")

    def for_the_patient(self, words: Words) -> Iterator[str]:
        """Tell the last exam's result in plain words, in the language of `words`."""
        grades, swollen = self.eye_grades, [self.oedema.get(eye, False) for eye in EYES]
        side_unknown = self.has_oedema and not any(swollen)
        if len(set(grades)) > 1 or any(swollen):
            if not grades and (grade := self.typed("last_exam_grade")) not in ("", "none"):
                yield words[grade]
            for eye, grade, has_oedema in zip(EYES, grades or ("", ""), swollen, strict=True):
                # With oedema on record, an eye is told as clear only if it was found free of that too.
                may_be_swollen = self.has_oedema and self.oedema.get(eye) is not False
                is_told = grade and not (grade == "none" and may_be_swollen)
                found = [words[grade] if is_told else "", words["oedema_in_this_eye"] if has_oedema else ""]
                if any(found):
                    yield words[f"{eye}_eye"].replace("{finding}", " ".join(filter(None, found)))
        else:
            grade = self.typed("last_exam_grade") or next(iter(grades), "")
            if grade and not (grade == "none" and side_unknown):
                yield words[grade]
        if side_unknown:
            yield words["oedema"]
