"""Wright et al.'s three questions about one eye."""

from typing import NamedTuple

from retinatriage.models.card import AskedOf


class Task(NamedTuple):
    title: str
    label: str
    asked_of: AskedOf


TASKS = {
    "task_a": Task("A: diabetes against none, without retinopathy", "Signs of diabetes", "no known diabetes"),
    "task_b": Task("B: retinopathy without oedema against none", "Retinopathy, if no oedema", "diabetes"),
    "task_c": Task("C: oedema against retinopathy alone", "Oedema, given retinopathy", "retinopathy"),
}
"""By the column that holds each one's outcome in a table of graded eyes."""
