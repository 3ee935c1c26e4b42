"""Putting patients on the worklist from another page."""

from collections.abc import Callable, Mapping, Sequence

from retinatriage_gui.context import Context


def add_to_worklist(
    context: Context,
    patients: Sequence[tuple[str, str, Mapping[str, object]]],
    done: Callable[[int], object] = lambda _: None,
) -> None:
    """Each patient is an ID, a name, and inputs as typed. On success the worklist opens, and `done` gets the count."""

    def added(count: int) -> None:
        context.history.changed.emit()
        context.page_wanted.emit("Worklist")
        done(count)

    context.history.run(lambda history: history.worklist.add(patients), added, create=True)
