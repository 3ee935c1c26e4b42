"""From a clinic's table to a cohort, with every row and every column accounted for."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.children import children
from retinatriage.exchange.lists.columns import gives, has_entry
from retinatriage.exchange.lists.headers import find_header
from retinatriage.exchange.lists.table import Table
from retinatriage.inputs.ages import YOUNGEST_AGE
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.own import OwnInput
from retinatriage.inputs.text import is_blank
from retinatriage.training.cohort import Cohort
from retinatriage.training.datasets import column_checks, own_columns
from retinatriage.validation.at_the_exam import DATES, at_the_exam
from retinatriage.validation.groups import Group, patient_groups
from retinatriage.words import counted

COMBINATIONS_A_PAIR = 1000
"""Identical rows are one person's if their inputs have this many combinations for each pair of rows in the table."""
NO_INPUT = "is no input of the app"
MOST_NAMED = 10
HOW_TO_MAP = (
    "--column HEADER=NAME; `retinatriage assess --help` lists the names. To learn from a column as it is, add "
    "--column HEADER=predictor, or --all-columns for every one."
)


@dataclass(frozen=True)
class TrainingTable:
    source: str
    cohort: Cohort
    groups: Sequence[Group]
    flow: Mapping[str, int]
    """The rows read, those left out for each reason, and the rows used."""
    unused: Mapping[str, str]
    """Why each header is no predictor."""
    warnings: Sequence[str]
    lines: np.ndarray
    """Where each of the cohort's rows stands in the file."""
    ids: np.ndarray
    """Each row's patient ID or `--group`, or `None`."""


def training_table(
    table: Table,
    outcome: str,
    key: str,
    group: str | None = None,
    like: Cohort | None = None,
    ignored: Collection[str] = (),
    wanted: own_columns.Wanted | None = None,
) -> TrainingTable:
    """Make a cohort of a table. `outcome` and `group` are headers, and `key` is the outcome's name in a pack.

    `like` is the cohort of a model that is only being tested here. Without it, the inputs are the table's usable ones
    and the `wanted` columns, which the catalogue is then told of.
    `ignored` are the headers that the analyst has left out.
    """
    table, dating = at_the_exam(table)
    own = list(like.own_inputs) if like else []
    inputs = [name for name in like.inputs if name in CATALOGUE] if like else None
    present = [name for name in (column_checks.PREDICTORS if inputs is None else inputs) if name in table.inputs]
    if not (present or own or wanted):
        raise RefusedError(
            f"No column of {table.sheet.title} is an input that the model can take. Say what a column holds with "
            + HOW_TO_MAP
        )
    named_headers = {find_header(header, table.sheet.columns) for header in (outcome, group) if header}
    results, wanted = table.outcome(outcome), wanted or own_columns.Wanted()
    offered = own or _first_choice(table, wanted, {*named_headers, *ignored}, outcome)
    kept, flow = _flow(table, results, present, offered)
    y, values = results[kept].astype(int), table.numbers(present)[kept]
    warnings = []
    if not group and (group := _person_column(table, {*named_headers, *ignored}, kept, y)):
        named_headers.add(group)
        warnings.append(
            f"Column “{group}” seems to name the person, and is taken as --group. If it does not, add "
            f'--column "{group}=ignore".'
        )
    column_checks.refuse_too_few(outcome, y, _persons(table, group, kept, values))

    faults = {name: _fault(column, y) for name, column in zip(present, values.T, strict=True)}
    usable = [name for name in present if not faults[name]] if inputs is None else inputs
    chosen = own_columns.choose(table, wanted, {*named_headers, *ignored}, kept, y)
    own += chosen.inputs
    CATALOGUE.declare(own)
    warnings += [
        f"Column “{each.header}” holds ethnicity and is a predictor, so the score differs by it. To leave it out, add "
        f'--column "{each.header}=ignore".'
        for each in chosen.inputs
        if own_columns.names_ethnicity(each.header)
    ]
    unused = dict.fromkeys(ignored, "was left out with --column")
    for header, reason, alarming in _unused(table, faults, kept, y):
        if header not in {*named_headers, *ignored, *(each.header for each in own)}:
            reason, alarming = chosen.faults.get(header, (reason, alarming or bool(wanted and header in wanted.named)))
            unused[header] = reason
            if alarming:
                warnings.append(f"Column “{header}” {reason}. It is not used as a predictor.")
    if not (usable or own):
        reasons = " ".join(f"“{header}” {reason}." for header, reason in unused.items())
        raise RefusedError(f"No input is left to learn from. {reasons} Say what a column holds with {HOW_TO_MAP}")
    warnings += _missed(table, [header for header, reason in unused.items() if reason == NO_INPUT], kept, y)
    if dating:
        warnings.append(dating)
    rows = np.hstack([table.numbers(usable), own_columns.numbers(table, own)])[kept]
    persons = _persons(table, group, kept, np.hstack([values, rows[:, len(usable) :]]))
    if (people := persons.max() + 1) < len(kept):
        warnings.append(
            f"The {counted(len(kept), 'row', 'belongs')} to {counted(people, 'person')}. No person is split between "
            "folds."
        )

    sex, age = table.numbers(["sex", "age"])[kept].T
    cohort = Cohort(
        (*usable, *(each.name for each in own)),
        rows,
        {key: y},
        np.ones(len(kept), bool),
        persons if people < len(kept) else None,
        tuple(own),
    )
    groups = patient_groups(sex, age, np.array(table.texts("ethnicity"), object)[kept])
    ids = np.array(person_ids(table, group), object)[kept]
    return TrainingTable(table.sheet.title, cohort, groups, flow, unused, warnings, table.lines[kept], ids)


def own_inputs_in_words(patients: TrainingTable) -> Iterator[str]:
    """Say how the columns that are no inputs of the app were taken, or how they could be."""
    for own in patients.cohort.own_inputs:
        yield f"  {own.header} -> {own.name}, the model's own input ({own.spec.accepts})"
    if patients.cohort.own_inputs:
        yield from (f"Not used: “{header}” {reason}." for header, reason in islice(patients.unused.items(), MOST_NAMED))
    elif NO_INPUT in patients.unused.values():
        yield "To learn from a column that is not used, add --column HEADER=predictor, or --all-columns for every one."


def person_ids(table: Table, group: str | None) -> list[str | None]:
    return [None if is_blank(text) else text for text in (table.raw(group) if group else table.ids)]


def _first_choice(table: Table, wanted: own_columns.Wanted, settled: Collection[str], outcome: str) -> list[OwnInput]:
    """Choose own inputs on all rows, to tell which are children's or blank. They are chosen again on the rest."""
    if not wanted:
        return []
    results = table.outcome(outcome)
    known = np.flatnonzero(~np.isnan(results) & ~children(table, {}))
    y = results[known].astype(int)
    column_checks.refuse_too_few(outcome, y, np.arange(len(known)))
    return own_columns.choose(table, wanted, settled, known, y).inputs


def _flow(
    table: Table, y: np.ndarray, inputs: Sequence[str], own: Sequence[OwnInput]
) -> tuple[np.ndarray, dict[str, int]]:
    """Return the rows to learn from, and count the others by the reason why they are left out."""
    own_cells = {each: own_columns.cells(table, each) for each in own}
    blank = np.isnan(table.numbers(inputs)).all(axis=1)
    for cells in own_cells.values():
        blank &= ~has_entry(cells)
    reasons = {
        "Left out: outcome not known": np.isnan(y),
        f"Left out: under {YOUNGEST_AGE}, whom the app never scores": children(table, own_cells),
        "Left out: every input blank": blank,
    }
    flow, left = {"Rows read": len(table)}, np.ones(len(table), bool)
    for reason, applies in reasons.items():
        flow[reason] = int((left & applies).sum())
        left &= ~applies
    return np.flatnonzero(left), flow | {"Rows used": int(left.sum())}


def _person_column(table: Table, settled: Collection[str], kept: np.ndarray, y: np.ndarray) -> str | None:
    """A column of repeating IDs under an unknown header. Splitting its people would flatter every figure."""
    if not pd.Series(person_ids(table, None)).dropna().is_unique:
        return None
    headers = (header for header in table.unused if header not in settled)
    return next(
        (header for header in headers if column_checks.names_people(table.sheet.columns[header], kept, y)), None
    )


def _missed(table: Table, headers: Sequence[str], kept: np.ndarray, y: np.ndarray) -> Iterator[str]:
    aucs = {header: auc for header in headers if (auc := column_checks.telling(table.sheet.columns[header], kept, y))}
    if strongest := sorted(aucs, key=aucs.__getitem__, reverse=True)[:MOST_NAMED]:
        yield (
            "The model goes without columns that bear on the outcome, since they are not read as inputs: "
            f"{', '.join(f'“{header}” (AUC {aucs[header]:.2f} alone)' for header in strongest)}. If one holds an "
            f"input, say so with {HOW_TO_MAP}"
        )


def _persons(table: Table, group: str | None, kept: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each row's person, numbered from 0: by `group` or patient ID or, where neither repeats, by the row's values."""
    ids = pd.Series(person_ids(table, group))[kept]
    codes = pd.factorize(ids)[0]
    if ids.dropna().is_unique:
        frame = pd.DataFrame(values)
        combinations = frame.notna().to_numpy() @ np.log(frame.nunique().clip(lower=1).to_numpy())
        telling = combinations > np.log(COMBINATIONS_A_PAIR * max(len(kept), 1) ** 2)
        codes = np.where(telling, frame.groupby(list(frame), dropna=False).ngroup(), -1)
    return np.asarray(pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0])


def _fault(values: np.ndarray, y: np.ndarray) -> tuple[str, bool] | None:
    if how := column_checks.leak(values, y):
        return how, True
    return (column_checks.THIN, False) if column_checks.too_thin(values) else None


def _unused(
    table: Table, faults: Mapping[str, tuple[str, bool] | None], kept: np.ndarray, y: np.ndarray
) -> Iterator[tuple[str, str, bool]]:
    """Each header that gives no predictor, why, and whether the analyst should be warned."""
    for column in table.columns:
        names = gives(column.meaning.name) if column.used else ()
        if not faults.keys().isdisjoint(names):
            yield from ((column.header, *fault) for name in names if (fault := faults.get(name)))
        elif not DATES.isdisjoint(names):
            yield column.header, "is a date, which serves only to count years", False
        elif "patient_id" in names:
            yield column.header, "is an ID", True
        elif suspicions := list(column_checks.suspicions(table.sheet.columns[column.header], kept, y)):
            yield column.header, ", and ".join(suspicions), True
        elif not column_checks.ABOUT_THE_EYES.isdisjoint(names):
            yield column.header, "states the outcome or follows from it", True
        elif column.doubt:
            yield column.header, f"is unclear: {column.doubt.rstrip('.')}", False
        elif "ethnicity" in names:
            yield column.header, "serves only to give results by group", False
        else:
            yield column.header, "is not a predictor" if names else NO_INPUT, False
