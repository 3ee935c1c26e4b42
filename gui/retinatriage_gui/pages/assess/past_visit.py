"""Says that the form shows an earlier day's result, and whether a referral has overtaken it since."""

from datetime import date
from typing import TYPE_CHECKING

from retinatriage.inputs.checking import Checked
from retinatriage.inputs.typed_dates import spelled
from retinatriage.settings import Settings
from retinatriage_gui.widgets.notice import Notice

if TYPE_CHECKING:
    from retinatriage.care.record import Chart

AS_OF = "This is the result as of {}."
LEFT_OUT = "Later records are left out: today’s plan is on the Patients page."
OVERTAKEN = "A referral has been opened since, so the report, handout and note give today’s plan: {}"


class PastVisit(Notice):
    is_overtaken = False
    """Whether the patient now has an open referral that is more urgent than the visit's action."""

    def clear(self) -> None:
        self.is_overtaken = False
        self.say("")

    def follow(self, given: Checked, chart: "Chart | None", settings: Settings) -> None:
        if given.today == date.today():
            self.clear()
            return
        from retinatriage.care.plan import overtaking_referral
        from retinatriage.care.rules import decide

        now = overtaking_referral(chart, decide(given, settings.guideline).level, settings.guideline) if chart else None
        self.is_overtaken, rest = bool(now), OVERTAKEN.format(now.text) if now else LEFT_OUT
        self.say(f"{AS_OF.format(spelled(given.today))} {rest}", warning=self.is_overtaken)
