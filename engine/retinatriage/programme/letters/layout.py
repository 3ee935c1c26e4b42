"""Letters and the call sheet, set on pages. It measures text, so it runs where matplotlib does."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from retinatriage.care.paper.fonts import find_fonts_for
from retinatriage.care.paper.page import HEIGHT, LEADING, WIDTH, Style
from retinatriage.care.paper.sheets import Rule, Sheet, Text, paragraph, pdf_of, runs_leftwards
from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.progress import Progress, quietly
from retinatriage.files import write_whole
from retinatriage.programme.letters.batch import Batch, Call
from retinatriage.programme.letters.writing import Letter

MARGIN, TOP, BOTTOM = 62, 40, HEIGHT - 58
COLUMN = WIDTH - 2 * MARGIN
ADDRESS_TOP, ADDRESS_WIDTH, BODY_TOP = 138, 270, 246
"""The address shows in the window of a DL or No. 10 envelope, and the body begins below it."""
BODY_SIZES = (14, 13, 12, 11)
"""The largest that keeps a letter to one page is used, since many readers see poorly."""
CLINIC, ADDRESS, PLAIN, STRONG, SMALL = Style(14, bold=True), Style(11), Style(9), Style(9, bold=True), Style(8)
CALL_MARGIN = 36
CALL_COLUMNS = {"Patient": 130, "Phone and language": 105, "Why, and what to say": 198, "Outcome": 90}
REPORT_EVERY = 20

Document = list[Sheet]


def lay_out(batch: Batch, progress: Progress = quietly) -> list[Document]:
    """Return each letter's pages, or the call sheet's as one document."""
    texts = [str(each) for call in batch.calls for each in call]
    texts += (text for letter in batch.letters for text in (*letter.addressee, *letter.fields.values()))
    texts += {text for letter in batch.letters for text, _ in letter.body}
    find_fonts_for("".join(texts))
    if batch.calls:
        return [_call_sheet(batch, progress)]
    documents = []
    for done, letter in enumerate(batch.letters):
        if not done % REPORT_EVERY:
            progress("Laying out the pages", done / len(batch))
        documents.append(_letter(batch, letter))
    return documents


def write_pdf(path: Path, documents: Sequence[Document], progress: Progress = quietly) -> None:
    sheets = [sheet for document in documents for sheet in document]
    if not sheets:
        raise RefusedError("Nobody is left to write to.")

    def watched() -> Iterator[Sheet]:
        for done, sheet in enumerate(sheets):
            if not done % REPORT_EVERY:
                progress("Writing", done / len(sheets))
            yield sheet

    content = pdf_of(watched())
    progress("Writing", 1)
    write_whole(path, content)


def _stacked(texts: Sequence[tuple[str, Style]], x: float, y: float, width: float) -> tuple[Sheet, float]:
    sheet: Sheet = []
    for text, style in texts:
        lines, y = paragraph(text, style, x, y, width)
        sheet += lines
    return sheet, y


def _letter(batch: Batch, letter: Letter) -> Document:
    settings, language = batch.settings, letter.language
    contact = f"{letter.fields['clinic_address']} · {settings.clinic_phone}"
    head, y = _stacked([(settings.clinic_name, CLINIC), (contact, Style(10))], MARGIN, TOP, COLUMN)
    head.append(Rule(MARGIN, y + 6, COLUMN))
    top = max(y + 24, ADDRESS_TOP)
    addressee, y = _stacked([(line, ADDRESS) for line in letter.addressee], MARGIN, top, ADDRESS_WIDTH)
    beside = MARGIN + ADDRESS_WIDTH + 20
    head += addressee + paragraph(letter.fields["date"], ADDRESS, beside, top, WIDTH - MARGIN - beside, right=True)[0]
    top = y + 14 if batch.kind == "specialist" else max(y + 14, BODY_TOP)
    attempts = (_body(letter, size, top) for size in BODY_SIZES)
    sheets = next((each for each in attempts if len(each) == 1), None) or _body(letter, BODY_SIZES[0], top)
    sheets[0][:0] = head
    for number, sheet in enumerate(sheets, 1):
        remarks = [language.say("id", id=letter.fields["id"]), language.phrases["translation"]]
        if len(sheets) > 1:
            remarks.insert(0, f"{number}/{len(sheets)}")
        if any(isinstance(item, Text) and item.face.undrawable for item in sheet):
            remarks.append(language.phrases["undrawable"])
        sheet += paragraph(" · ".join(filter(None, remarks)), SMALL, MARGIN, BOTTOM + 6, COLUMN)[0]
    return sheets


def _body(letter: Letter, size: float, y: float) -> Document:
    sheets: Document = [[]]
    right = runs_leftwards("".join(text for text, _ in letter.body))
    for text, bold in letter.body:
        lines, _ = paragraph(text, Style(size, bold=bold), MARGIN, 0, COLUMN, right)
        if not lines:
            y += 0.7 * size
        for line in lines:
            if y + size * LEADING > BOTTOM:
                sheets.append([])
                y = TOP
            sheets[-1].append(line._replace(y=y + size))
            y += size * LEADING
    return sheets


def _call_sheet(batch: Batch, progress: Progress) -> Document:
    title = " · ".join(filter(None, (f"Call sheet of {batch.today}", batch.settings.clinic_name)))
    width = WIDTH - 2 * CALL_MARGIN
    head, y = paragraph(title, CLINIC, CALL_MARGIN, TOP, width)
    headers, top = _row([[(header, STRONG)] for header in CALL_COLUMNS], y + 6)
    sheets, y = [head + headers], top
    for done, call in enumerate(batch.calls):
        if not done % REPORT_EVERY:
            progress("Laying out the pages", done / len(batch))
        row, below = _row(_cells(call), y)
        if below > BOTTOM and y > top:
            sheets.append(head + headers)
            row, below = _row(_cells(call), top)
        sheets[-1] += row
        y = below
    for number, sheet in enumerate(sheets, 1):
        foot = (
            f"Page {number} of {len(sheets)} · Confidential. Log each outcome in the Worklist, then shred this sheet."
        )
        sheet += paragraph(foot, SMALL, CALL_MARGIN, BOTTOM + 12, width)[0]
    return sheets


def _cells(call: Call) -> list[list[tuple[str, Style]]]:
    born = f"Born {call.birth_date}" if call.birth_date else ""
    return [
        [(call.name, STRONG), (f"ID: {call.id}", PLAIN), (born, PLAIN)],
        [(call.phone or "No phone on record", STRONG if call.phone else PLAIN), (call.language, PLAIN)],
        [(f"{call.level.capitalize()}. {call.why}", STRONG), (call.what_to_say, PLAIN)],
        [(f"☐ {outcome}", PLAIN) for outcome in ("Booked", "No answer", "Call back")] + [("Date:", PLAIN)],
    ]


def _row(cells: Sequence[Sequence[tuple[str, Style]]], top: float) -> tuple[Sheet, float]:
    row: Sheet = []
    x, bottom = float(CALL_MARGIN), top
    for texts, width in zip(cells, CALL_COLUMNS.values(), strict=True):
        lines, below = _stacked(texts, x, top, width - 8)
        row += lines
        x, bottom = x + width, max(bottom, below)
    row.append(Rule(CALL_MARGIN, bottom + 3, WIDTH - 2 * CALL_MARGIN))
    return row, bottom + 6
