"""What a new visit may take over from the record."""

from datetime import date

from retinatriage.care.observations import observations
from retinatriage.care.record import Chart
from retinatriage.care.values import end_of_pregnancy, history_of, is_old, newest_facts
from retinatriage.inputs.catalogue import CATALOGUE, EYE_GRADES, SYMPTOM_DETAILS, SYMPTOMS
from retinatriage.inputs.checking import FOLLOWS_FROM
from retinatriage.inputs.vision import PER_EYE
from retinatriage.records.kinds import LastValue

_NEVER_OFFERED = {*SYMPTOMS, *SYMPTOM_DETAILS, *EYE_GRADES, *PER_EYE, "appointment_date", "exclusion", "exclusion_end"}
"""Sight that was taken over would pass for sight that has not changed."""
_LASTING_IF_YES = {"known_retinopathy", "known_oedema", "deceased"}


def last_values(chart: Chart, today: date | None = None) -> dict[str, LastValue]:
    """By input name, in catalogue order. Pass the `date` of each one that is used to `History.save` as `carried`."""
    today = today or date.today()
    history = history_of(observed := observations(chart, today))
    values = {
        name: (fact.entry.typed, fact.day)
        for name, fact in newest_facts(observed, history, today).items()
        if fact.entry and name not in _NEVER_OFFERED
    }
    if (end_of_pregnancy(history) or date.min) < today:
        values.pop("pregnant", None)
    if born := chart.patient.birth_date:
        values["birth_date"] = born.isoformat(), values.get("birth_date", ("", today))[1]
    for name, source in FOLLOWS_FROM.items():
        if source in values:
            values.pop(name, None)
    offered = {}
    for name in filter(CATALOGUE.takes, CATALOGUE.in_order(values)):
        typed, day = values[name]
        lasting = name in _LASTING_IF_YES and typed == "yes"
        offered[name] = LastValue(typed, day, old=not lasting and is_old(name, day, today))
    return offered
