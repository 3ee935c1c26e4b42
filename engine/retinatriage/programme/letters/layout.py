"""Letters and the call sheet, set on pages. It measures text, so it runs where matplotlib does."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from textwrap import shorten

from retinatriage.care.paper.fonts import find_fonts_for
from retinatriage.care.paper.letterhead import Letterhead
from retinatriage.care.paper.page import HEIGHT, LEADING, WIDTH, Style
from retinatriage.care.paper.sheets import Rule, Sheet, Text, paragraph, pdf_of, runs_leftwards
from retinatriage.care.paper.translations import words_in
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
FOOT_LETTERS = 50
CONTACT = Style(9.5)
REFERRAL_SIZES = (10.5, 10, 9.5, 9)
LABEL_LETTERS = 11.5
"""The width of a table's labels, in multiples of the font size."""
ROOM_TO_SIGN, SIGNATURE_WIDTH = 30, 220
CALL_MARGIN = 36
CALL_COLUMNS = {"Patient": 130, "Phone and language": 105, "Why, and what to say": 198, "Outcome": 90}
REPORT_EVERY = 20

Document = list[Sheet]


def lay_out(batch: Batch, progress: Progress = quietly) -> list[Document]:
    """Return each letter's pages, or the call sheet's as one document."""
    texts = [str(each) for call in batch.calls for each in call]
    texts += (text for letter in batch.letters for text in (*letter.addressee, *letter.fields.values()))
    texts += {text for letter in batch.letters for text, _ in letter.body}
    find_fonts_for("".join([*texts, *vars(batch.letterhead).values()]))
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


def _letterhead(letterhead: Letterhead, words: Mapping[str, str], margin: float) -> tuple[Sheet, float]:
    texts = [(letterhead.name, CLINIC), *((line, CONTACT) for line in letterhead.lines(words))]
    head, y = _stacked(texts, margin, TOP, WIDTH - 2 * margin)
    return ([*head, Rule(margin, y + 6, WIDTH - 2 * margin)], y + 14) if head else (head, y)


def _letter(batch: Batch, letter: Letter) -> Document:
    language, is_referral = letter.language, batch.kind == "specialist"
    head, y = _letterhead(batch.letterhead, language.phrases, MARGIN)
    top = y if is_referral else max(y + 10, ADDRESS_TOP)
    addressee, y = _stacked([(line, ADDRESS) for line in letter.addressee], MARGIN, top, ADDRESS_WIDTH)
    beside = MARGIN + ADDRESS_WIDTH + 20
    head += addressee + paragraph(letter.fields["date"], ADDRESS, beside, top, WIDTH - MARGIN - beside, right=True)[0]
    top = y + 14 if is_referral else max(y + 14, BODY_TOP)
    sizes, signer = (REFERRAL_SIZES, batch.letterhead) if is_referral else (BODY_SIZES, None)
    attempts = (_body(letter, size, top, signer) for size in sizes)
    sheets = next((each for each in attempts if len(each) == 1), None) or _body(letter, sizes[0], top, signer)
    sheets[0][:0] = head
    sender = batch.letterhead.name, batch.letterhead.phone
    for number, sheet in enumerate(sheets, 1):
        remarks = [language.say("id", id=letter.fields["id"]), language.phrases["translation"]]
        if len(sheets) > 1:
            remarks += (shorten(text, FOOT_LETTERS, placeholder="…") for text in sender)
            remarks.insert(0, f"{number}/{len(sheets)}")
        if any(isinstance(item, Text) and item.face.undrawable for item in sheet):
            remarks.append(language.phrases["undrawable"])
        sheet += paragraph(" · ".join(filter(None, remarks)), SMALL, MARGIN, BOTTOM + 6, COLUMN)[0]
    return sheets


def _body(letter: Letter, size: float, y: float, signer: Letterhead | None) -> Document:
    """Set the text from `y` on. A referral, which has a `signer`, has tables, and ends in a line to sign on."""
    right = runs_leftwards("".join(text for text, _ in letter.body))
    blocks: list[tuple[Sheet, float]] = []
    for text, bold in letter.body:
        style = Style(size, bold=bold)
        if signer and "\t" in text:
            blocks.append(_table_row(text.split("\t"), style))
        elif lines := paragraph(text, style, MARGIN, 0, COLUMN, right)[0]:
            blocks += (([line._replace(y=size)], size * LEADING) for line in lines)
        else:
            blocks.append(([], 0.7 * size))
    if signer:
        names, below = _stacked([(signer.clinician or signer.name, Style(size))], MARGIN, ROOM_TO_SIGN + 2, COLUMN)
        blocks.append(([Rule(MARGIN, ROOM_TO_SIGN, SIGNATURE_WIDTH), *names], below))
    sheets: Document = [[]]
    for block, height in blocks:
        if block and y + height > BOTTOM:
            sheets.append([])
            y = TOP
        sheets[-1] += (item._replace(y=item.y + y) for item in block)
        y += height
    return sheets


def _table_row(cells: Sequence[str], style: Style) -> tuple[Sheet, float]:
    """Set a label, and share the rest of the width among the other cells. A row without a label heads its columns."""
    label, *rest = cells
    label_width = LABEL_LETTERS * style.size
    width = (COLUMN - label_width) / len(rest)
    row, bottom = paragraph(label, style, MARGIN, 0, label_width - 6)
    for place, cell in enumerate(rest):
        x = MARGIN + label_width + place * width
        lines, below = paragraph(cell, style if label else Style(style.size, bold=True), x, 0, width - 6)
        row, bottom = row + lines, max(bottom, below)
    return row, bottom


def _call_sheet(batch: Batch, progress: Progress) -> Document:
    width = WIDTH - 2 * CALL_MARGIN
    head, y = _letterhead(batch.letterhead, words_in("en"), CALL_MARGIN)
    title, y = paragraph(f"Call sheet of {batch.today}", Style(12, bold=True), CALL_MARGIN, y, width)
    head += title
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
