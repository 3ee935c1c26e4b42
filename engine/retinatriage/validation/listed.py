"""A list with a column of exam results, and which of a model's outcomes that column records."""

import re

import numpy as np

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.cells import as_choice, read_cell
from retinatriage.exchange.lists.headers import find_header
from retinatriage.exchange.lists.progress import Progress, quietly
from retinatriage.exchange.lists.ranking import check_scorable
from retinatriage.exchange.lists.table import Table
from retinatriage.inputs.kinds import fold
from retinatriage.models.eyes import for_the_person
from retinatriage.models.pack import Pack
from retinatriage.validation.local import SAY_WHICH
from retinatriage.validation.sample import CASE_GRADES, Sample, by_grade, checked_outcome, sample_of

_REFERABLE = re.compile(r"referr?able|\brdr\b")
_NARROWER = re.compile(r"refer|moderate|severe|prolif|edema|macul|threat|\b(n?pdr|rdr|[sv]tdr|dm[eo]|csm[eo])\b")
_PLAIN = re.compile(r"((has|any|diabetic) )*(retinopathy|dr)( (found|present|status|yn|y n))?")


def needed(pack: Pack) -> set[str]:
    """The inputs that decide a row's risk, or whether it has one."""
    return {*pack.inputs, "age", "deceased", "known_retinopathy", "known_oedema", "last_exam_grade"}


def listed_sample(
    table: Table, header: str, pack: Pack, records: str | None = None, progress: Progress = quietly
) -> Sample:
    """`table` was read with `header` apart. `records` is the user's word on which outcome that column holds."""
    check_scorable(table, pack)
    header, outcome = find_header(header, table.sheet.columns), checked_outcome(pack, records)
    assumed, found = False, _graded(table, header, outcome)
    if found is None:
        found, (outcome, assumed) = table.outcome(header), _recorded(header, pack, records)
    source = f"Results are from column “{header[:80]}” of {table.sheet.title}."
    return sample_of(table, found, pack, outcome, source, assumed, progress)


def _graded(table: Table, header: str, outcome: str) -> np.ndarray | None:
    """The outcome by each row's grade, if the column holds grades and not yes and no."""
    texts = table.sheet.columns[header]
    cells = texts.map(lambda text: read_cell("last_exam_grade", text, as_choice({}), table.today))
    graded = (cell.entry and cell.entry.typed in CASE_GRADES["any_dr"] for cell in cells.values)
    if outcome not in CASE_GRADES or not any(graded):
        return None
    if (unclear := cells.array(lambda cell: bool(cell.problem), bool)).any():
        row = int(unclear.argmax())
        raise RefusedError(f"Outcome “{header}”, row {table.lines[row]}: {cells[row].problem}")
    return cells.array(lambda cell: by_grade(outcome, cell.entry.typed) if cell.entry else np.nan)


def _recorded(header: str, pack: Pack, records: str | None) -> tuple[str, bool]:
    """The outcome of a column of yes and no, and whether that is only assumed."""
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold()))
    # A column “Retinopathy” is about the person, though an eye's outcome has that label.
    outcomes = for_the_person(pack).outcomes
    named = [name for name, o in outcomes.items() if fold(words) in (fold(name.replace("_", "")), fold(o.label))]
    if _REFERABLE.search(words) and "referable_dr" in pack.outcomes:
        named.append("referable_dr")
    if records and named and records != named[0]:
        raise RefusedError(f"The header “{header}” says {named[0]}, but {records} was chosen. Change one of them.")
    if records or named:
        return records or named[0], False
    if _NARROWER.search(words):
        raise RefusedError(f"“{header}” may be none of the model's outcomes ({', '.join(pack.outcomes)}). {SAY_WHICH}")
    first = checked_outcome(pack, None)
    return first, not (first == "any_dr" and _PLAIN.fullmatch(words))
