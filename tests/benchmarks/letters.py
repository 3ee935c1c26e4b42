"""Invitations for simulated patients, a third of them in Spanish, from the worklist to paper and into the log.

The printer is Qt's own, set to print to a file.
"""

import os
from datetime import date

from pypdf import PdfReader
from PySide6.QtPrintSupport import QPrinter

from retinatriage.exchange.lists.reading import read_table
from retinatriage.programme.intake import import_files
from retinatriage.records.opening import set_up
from retinatriage.settings import change_settings
from tests.benchmarks.desk import open_desk
from tests.benchmarks.figures import WINDOW
from tests.records.samples import PASSPHRASE

TITLE = "Letters"
COUNT = 300
SIZES = str(COUNT)
HEADER = "id,name,diabetes_years,hba1c (%),Language,Address,City,State,ZIP\n"


def measure(bench):
    os.environ["RETINATRIAGE_PASSPHRASE"] = PASSPHRASE
    change_settings(clinic_name="Fictional Clinic", clinic_address="1 Invented Road", clinic_phone="555 0100")
    (listed := bench.scratch / "list.csv").write_text(HEADER + "".join(map(simulated, range(COUNT))), "utf-8")
    with set_up(passphrase=PASSPHRASE) as history:
        import_files(history, [read_table(listed)], date.today())

    with open_desk() as desk:
        desk.file = out = bench.scratch / "letters.pdf"
        page = desk.page("Worklist")
        ways = {
            "Print": lambda dialog: dialog.print_on(printer_to(out)),
            "PDF": lambda dialog: dialog.pdf_button.click(),
        }
        for task, send in ways.items():
            timing = bench.timing(task, WINDOW)
            with desk.replying(replies(send)):
                timing.seconds[0], timing.freeze = desk.do(page.letters_button.click)
            assert len(PdfReader(out).pages) == COUNT
            out.unlink()
    bench.command("PDF", 0, "letters", "invitation", "--again", "--out", out)


def simulated(number):
    language = "English" if number % 3 else "Spanish"
    return f"{number + 1},Simulated Person {number},{number % 30 + 1},8,{language},{number} Madeup St,Town,MA,01103\n"


def printer_to(path):
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setOutputFileName(str(path))
    return printer


def replies(send):
    def reply(dialog):
        if dialog.batch is not None and not dialog.batch:
            dialog.again.setChecked(True)
        elif dialog.print_button.isEnabled():
            send(dialog)

    return reply
