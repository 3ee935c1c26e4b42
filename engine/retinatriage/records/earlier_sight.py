"""The acuities of earlier visits, which a new one is compared with and never takes over."""

from datetime import date
from itertools import takewhile

from retinatriage.inputs.checking import Earlier
from retinatriage.inputs.vision import DISTANCE_ACUITIES
from retinatriage.records.history import History


def earlier_sight(history: History, patient_id: str, day: date, correcting: int | None = None) -> Earlier:
    """Each acuity as last measured on an earlier day, and as last measured on `day` itself.

    Both count, so that saving a visit twice does not hide a drop. `correcting` is the number of the visit's own
    record: neither it nor a later one is an earlier visit.
    """
    if not history.patients.find(patient_id):
        return {}
    records = takewhile(lambda record: record.number != correcting, history.chart(patient_id).assessments)
    visits = [record.content for record in records if record.content.date <= day]
    earlier = {}
    for name in DISTANCE_ACUITIES:
        last = {visit.date == day: (visit.date, visit.inputs[name]) for visit in visits if name in visit.inputs}
        if last:
            earlier[name] = tuple(last.values())
    return earlier
