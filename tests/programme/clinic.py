"""A fictional clinic that works through the engine, on any day."""

from datetime import date, timedelta

from retinatriage.care.record import Exam, EyeResult
from retinatriage.exchange.lists.progress import quietly
from retinatriage.exchange.lists.reading import read_table
from retinatriage.programme import contacts
from retinatriage.programme.intake import import_files
from retinatriage.programme.worklist import Worklist, line_of
from retinatriage.records.plans import View
from retinatriage.settings import Settings

LIST = "id,name,diabetes_years,hba1c\nA,Zoë Fictional,20,10\nB,Bo Madeup,10,8\nC,Cy Invented,1,700\n"


class Clinic:
    def __init__(self, history, folder, today=None):
        self.history, self.folder, self.today, self.settings = history, folder, today or date.today(), Settings()

    @property
    def worklist(self):
        return Worklist(self.history, self.settings, self.today)

    def day(self, days):
        return self.today + timedelta(days)

    def wait(self, days):
        self.today = self.day(days)

    def bring(self, text=LIST, progress=quietly):
        (path := self.folder / "list.csv").write_text(text, "utf-8")
        return import_files(self.history, [read_table(path, today=self.today)], self.today, progress)

    def examine(self, patient_id, grade, days_ago=0):
        return self.history.save_exam(patient_id, Exam(self.day(-days_ago), EyeResult(grade), EyeResult("none")))

    def decide(self, patient_id, make, *answers):
        return self.history.add_records([patient_id], lambda chart: make(chart, self.today, *answers))[0]

    def contact(self, patient_id, outcome, note="", day=None):
        return self.history.add_records([patient_id], lambda _: contacts.contact(self.today, outcome, note, day))[0]

    def lines(self, **view):
        self.worklist.renew_all()
        pages = self.history.plans.pages(View(**view), 1000)
        return [line_of(listed) | {"id": listed.id} for page in pages for listed in page]

    def shown(self, *headers, **view):
        return [tuple(line[header] for header in headers) for line in self.lines(**view)]

    def of(self, patient_id, *headers):
        [line] = [line for line in self.lines() if line["id"] == patient_id]
        return tuple(line[header] for header in headers)
