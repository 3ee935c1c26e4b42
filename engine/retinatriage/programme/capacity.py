"""The week's exam slots, and the cases that filling them in the worklist's order is expected to find."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from retinatriage.models.course.outcomes import REFERABLE
from retinatriage.models.eyes import for_the_person
from retinatriage.models.library import load_model
from retinatriage.programme.contacts import BOOKED
from retinatriage.programme.worklist import Worklist

DEFAULT_SLOTS = 50
CURVE_WEEKS = 4
"""The curve runs for so many weeks' slots."""


@dataclass(frozen=True)
class Yield:
    """One outcome's expected cases, each a sum of risks."""

    label: str
    ranked: np.ndarray
    """Among the first 0, 1, 2… patients of the queue."""
    unranked: np.ndarray
    """The same, if those with a score were called at random."""
    total: float


@dataclass(frozen=True)
class Week:
    slots: int
    booked: int
    """The bookings made since Monday, which count the slots down."""
    waiting: int
    """Those who are due an exam and not booked."""
    unscored: int
    """Those in the free slots who have no score, and so add no cases."""
    referrals: int
    """Those to chase. They take no slot."""
    patients: int
    yields: tuple[Yield, ...]
    """Of the model's first outcome, and of referable disease if that is another."""

    @property
    def free(self) -> int:
        return max(self.slots - self.booked, 0)

    @property
    def calls(self) -> int:
        return min(self.free, self.waiting)


def this_week(worklist: Worklist) -> Week:
    history, today, plans = worklist.history, worklist.today, worklist.history.plans
    slots, totals = plans.setting("capacity", DEFAULT_SLOTS), plans.totals()
    booked = history.register.count_contacts(BOOKED, since=today - timedelta(today.weekday()))
    queue = [total for total in totals if total.queue == "screening"]
    risks = np.array(plans.risks("screening", CURVE_WEEKS * max(slots, 1)), float).reshape(-1, 2)
    outcomes = for_the_person(load_model(worklist.settings.model)).outcomes
    first = next(iter(outcomes))
    sums = sum(each.risk for each in queue), sum(each.scored for each in queue)
    yields = [_yield(outcomes[first].label, risks[:, 0], *sums)]
    if REFERABLE in outcomes and first != REFERABLE:
        sums = sum(each.referable for each in queue), sum(each.scored_referable for each in queue)
        yields.append(_yield(outcomes[REFERABLE].label, risks[:, 1], *sums))
    return Week(
        slots=slots,
        booked=booked,
        waiting=sum(each.patients for each in queue),
        unscored=int(np.isnan(risks[: max(slots - booked, 0)]).all(axis=1).sum()),
        referrals=sum(each.patients for each in totals if each.queue == "referrals"),
        patients=sum(each.patients for each in totals),
        yields=tuple(yields),
    )


def _yield(label: str, risks: np.ndarray, total: float, scored: int) -> Yield:
    """Those without a score keep their places in both orders, since they add no cases either way."""
    with_a_score = np.append(0, np.cumsum(~np.isnan(risks)))
    return Yield(label, np.append(0, np.nancumsum(risks)), with_a_score * total / max(scored, 1), total)
