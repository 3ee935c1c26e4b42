"""Each patient's plan as last worked out, in the worklist's order. All of it can be worked out again from the records.

Triggers note whose records have changed and keep the totals, so that nothing here grows slower with the register.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

import msgspec

from retinatriage.care.identity import words
from retinatriage.care.record import Chart
from retinatriage.records import identity_checks, timeline
from retinatriage.records.database import Store
from retinatriage.records.driver import Database
from retinatriage.records.text import as_json

T = TypeVar("T")
Flag = Literal["missing", "check"]


class StoredPlan(NamedTuple):
    patient: int
    band: int
    priority: float
    """With `band`, the place in the worklist: the lowest comes first."""
    level: str
    stage: str
    queue: str
    status: str
    due: str
    risk: float | None
    referable: float | None
    has_problems: bool
    line: str
    """The other columns, as JSON."""


class Planner(Protocol):
    def work_out(self, charts: Mapping[int, Chart], last_lines: Mapping[int, str]) -> Sequence[StoredPlan]:
        """Takes the charts, and the lines of the plans that it replaces, by patient."""

    def carry_on(self, last_plans: Sequence[StoredPlan]) -> Sequence[StoredPlan]:
        """Takes the plans of patients whose records are unchanged, and renews those that it can without them."""


class Total(NamedTuple):
    queue: str
    stage: str
    patients: int
    scored: int
    risk: float
    scored_referable: int
    referable: float


@dataclass(frozen=True)
class View:
    """Which patients to list, and in which order. An empty field lets everyone through."""

    search: str = ""
    queue: str = ""
    stage: str = ""
    level: str = ""
    status: str = ""
    flag: Flag | None = None
    detail: tuple[str, str] | None = None
    """One of the clinic's own columns, and its value."""
    sort: str = ""
    """A key of `SORTS`, or one of the clinic's own columns."""
    descending: bool = False
    most: int | None = None
    patients: tuple[int, ...] | None = None


class Listed(NamedTuple):
    """A stored plan with what the register knows of its patient."""

    plan: StoredPlan
    id: str
    listed_id: str
    """The clinic's own ID, which differs from `id` where two people share it."""
    name: str
    birth_date: str
    phone: str
    details: dict[str, str]
    missing_since: str
    checks: tuple[str, ...]


SORTS = {
    "id": "id",
    "name": "name COLLATE NOCASE",
    "due": "nullif(due, '')",
    "risk": "ifnull(referable, risk)",
    "stage": "stage",
}
_DONE = -1
_FLAGS = {
    "missing": "missing_since NOTNULL AND archived ISNULL",
    "check": """(has_problems OR plans.patient IN (SELECT patient FROM identity_checks WHERE NOT answered
                                                   UNION SELECT other FROM identity_checks WHERE NOT answered))""",
}
_COLUMNS = ", ".join(f"plans.{name}" for name in StoredPlan._fields)


class Plans:
    def __init__(self, store: Store) -> None:
        self._store = store

    def renew(self, basis: str, planner: Planner, most: int, changed_only: bool) -> int:
        """Work out up to `most` plans that are out of date, and return about how many are left.

        `basis` names all that a plan depends on beside the record. When it changes, every plan is out of date.
        """
        with self._store.reading() as db:
            if _outdated(db, basis, 1, changed_only) == ([], _reached(db, basis)):
                return _left(db, basis)
        with self._store.writing() as db:
            numbers, reached = _outdated(db, basis, most, changed_only)
            theirs, listed = "WHERE patient IN (SELECT value FROM json_each(?))", [as_json(numbers)]
            last = list(map(StoredPlan._make, db.execute(f"DELETE FROM plans {theirs} RETURNING *", listed)))
            changed = {row[0] for row in db.execute(f"DELETE FROM outdated_plans {theirs} RETURNING patient", listed)}
            plans = planner.carry_on([plan for plan in last if plan.patient not in changed])
            rest = sorted(set(numbers).difference(plan.patient for plan in plans))
            _add(db, [*plans, *_worked_out(db, rest, planner, {plan.patient: plan.line for plan in last})])
            _keep(db, "planned", [basis, reached])
            return _left(db, basis)

    def page(self, view: View, start: int, count: int) -> list[Listed]:
        if view.most is not None:
            count = max(min(count, view.most - start), 0)
        with self._store.reading() as db:
            query, values = _query(view)
            return _listed(
                db,
                db.execute(f"{query} LIMIT :count OFFSET :start", values | {"count": count, "start": start}).fetchall(),
            )

    def pages(self, view: View, size: int, afresh: Planner | None = None) -> Iterator[list[Listed]]:
        """Yield all of a view, as it was at one moment. With `afresh` it needs no stored plan, and writes nothing."""
        with self._store.reading() as db, _in_memory(db, afresh, size) if afresh else nullcontext():
            query, values = _query(view)
            with closing(
                db.execute(f"{query} LIMIT :most", values | {"most": -1 if view.most is None else view.most})
            ) as rows:
                while some := rows.fetchmany(size):
                    yield _listed(db, some)

    def scan(self, key: str, header: str, size: int = 1024) -> Iterator[list[tuple[int, int, float, str, str, str]]]:
        """Yield each plan's patient, band, priority and stage, the JSON under `key` in its line, and a kept column."""
        kept = "SELECT value FROM patients, json_each(details) WHERE number = plans.patient AND key = :header"
        query = f"""SELECT patient, band, priority, stage, line -> :key, iif(:header = '', '', ifnull(({kept}), ''))
                    FROM plans ORDER BY patient"""
        with self._store.reading() as db, closing(db.execute(query, {"key": key, "header": header})) as rows:
            while some := rows.fetchmany(size):
                yield some

    def risks(self, queue: str, count: int) -> list[tuple[float | None, float | None]]:
        """Return the risks of a queue's first patients."""
        with self._store.reading() as db:
            query = "SELECT risk, referable FROM plans WHERE queue = ? ORDER BY band, priority, patient LIMIT ?"
            return list(db.execute(query, [queue, count]))

    def has_column(self, header: str) -> bool:
        """Tell whether any plan has a number under this header."""
        with self._store.reading() as db:
            return bool(db.execute("SELECT 1 FROM plans WHERE line ->> ? NOTNULL LIMIT 1", [header]).fetchone())

    def totals(self) -> list[Total]:
        with self._store.reading() as db:
            return [Total(*row) for row in db.execute("SELECT * FROM plan_totals WHERE patients > 0")]

    def setting(self, name: str, default: T) -> T:
        with self._store.reading() as db:
            return _kept(db, name, default)

    def keep_setting(self, name: str, value: object) -> None:
        with self._store.writing() as db:
            _keep(db, name, value)


def forget_all(db: Database) -> None:
    """Drop every plan, to be worked out again."""
    for table in ("plans", "plan_totals", "outdated_plans"):
        db.execute(f"DELETE FROM {table}")
    db.execute("DELETE FROM worklist_settings WHERE name = 'planned'")


def _worked_out(
    db: Database, patients: Sequence[int], planner: Planner, last_lines: Mapping[int, str]
) -> Sequence[StoredPlan]:
    charts = timeline.charts(db, patients)
    return planner.work_out(charts, last_lines) if charts else []


def _add(db: Database, plans: Sequence[StoredPlan]) -> None:
    places = ", ".join("?" * len(StoredPlan._fields))
    db.conn.executemany(f"INSERT INTO plans VALUES ({places})", sorted(plans))


@contextmanager
def _in_memory(db: Database, planner: Planner, at_once: int) -> Iterator[None]:
    """Let a temporary table of everyone's plans stand in for the stored one."""
    db.execute("CREATE TEMP TABLE plans AS SELECT * FROM main.plans LIMIT 0")
    try:
        patients = [number for (number,) in db.execute("SELECT number FROM patients")]
        for start in range(0, len(patients), at_once):
            _add(db, _worked_out(db, patients[start : start + at_once], planner, {}))
        yield
    finally:
        db.execute("DROP TABLE temp.plans")


def _reached(db: Database, basis: str) -> int:
    """Return the number up to which patients have been planned on this basis."""
    planned_on, reached = _kept(db, "planned", ["", 0])
    assert isinstance(reached, int)
    return reached if planned_on == basis else 0


def _outdated(db: Database, basis: str, most: int, changed_only: bool) -> tuple[list[int], int]:
    """Return the next patients to plan for, and how far that takes the pass through the whole register."""
    reached = _reached(db, basis)
    if reached != _DONE and not changed_only:
        rows = db.execute("SELECT number FROM patients WHERE number > ? ORDER BY number LIMIT ?", [reached, most])
        numbers = [number for (number,) in rows]
        return numbers, numbers[-1] if len(numbers) == most else _DONE
    return [number for (number,) in db.execute("SELECT patient FROM outdated_plans LIMIT ?", [most])], reached


def _left(db: Database, basis: str) -> int:
    [(last,)] = db.execute("SELECT ifnull(max(number), 0) FROM patients")
    if (reached := _reached(db, basis)) != _DONE and last:
        return int(max(last - reached, 1))
    return int(db.execute("SELECT count(*) FROM outdated_plans").fetchone()[0])


def _query(view: View) -> tuple[str, dict[str, Any]]:
    values: dict[str, Any] = {name: getattr(view, name) for name in ("queue", "stage", "level", "status")}
    conditions = [f"{name} = :{name}" for name, value in values.items() if value]
    for place, word in enumerate(words(view.search)[:10]):
        values[f"word{place}"] = word.lstrip("0") or word
        digits = "replace(replace(replace(replace(phone, ' ', ''), '-', ''), '(', ''), ')', '')"
        conditions.append(f"(instr(words, :word{place}) OR instr({digits}, :word{place}))")
    if view.flag:
        conditions.append(_FLAGS[view.flag])
    if view.detail:
        values["header"], values["text"] = view.detail
        conditions.append("ifnull((SELECT value FROM json_each(details) WHERE key = :header), '') = :text")
    if view.patients is not None:
        values["patients"] = as_json(view.patients)
        conditions.append("plans.patient IN (SELECT value FROM json_each(:patients))")
    direction = "DESC" if view.descending else "ASC"
    order = f"band {direction}, priority {direction}, plans.patient {direction}"
    if view.sort:
        values["sort"] = view.sort
        by = SORTS.get(view.sort, "(SELECT value FROM json_each(details) WHERE key = :sort) COLLATE NOCASE")
        order = f"{by} {direction} NULLS LAST, band, priority, plans.patient"
    query = f"""SELECT {_COLUMNS}, id, ifnull(listed_id, id), name, ifnull(birth_date, ''), phone, details,
                       ifnull(missing_since, '')
                FROM plans CROSS JOIN patients ON number = plans.patient
                WHERE {" AND ".join(conditions) or "true"} ORDER BY {order}"""
    return query, values


def _listed(db: Database, rows: Sequence[Sequence[Any]]) -> list[Listed]:
    checks: dict[int, tuple[str, ...]] = {}
    for patient, check in identity_checks.unanswered(db, [row[0] for row in rows]):
        checks[patient] = (*checks.get(patient, ()), check.text)
    width, found = len(StoredPlan._fields), []
    for row in rows:
        patient_id, listed_id, name, born, phone, details, missing = row[width:]
        own = msgspec.json.decode(details)
        plan = StoredPlan._make(row[:width])
        found.append(Listed(plan, patient_id, listed_id, name, born, phone, own, missing, checks.get(row[0], ())))
    return found


def _keep(db: Database, name: str, value: object) -> None:
    db.execute("INSERT OR REPLACE INTO worklist_settings VALUES (?, ?)", [name, as_json(value)])


def _kept(db: Database, name: str, default: T) -> T:
    row: Any = db.execute("SELECT value FROM worklist_settings WHERE name = ?", [name]).fetchone()
    return msgspec.json.decode(row[0], type=type(default)) if row else default
