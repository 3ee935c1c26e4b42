"""The window's way to the history, which one worker thread owns. Nothing heavy is imported until it is used."""

from collections.abc import Callable
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QDialog, QWidget

from retinatriage.errors import RefusedError
from retinatriage.paths import whose_history
from retinatriage_gui.safety.backup_keeper import BackupKeeper
from retinatriage_gui.safety.history_session import HistorySession, State
from retinatriage_gui.safety.idle_lock import IdleLock
from retinatriage_gui.widgets.dialogs import confirm, tell
from retinatriage_gui.worker import Worker

if TYPE_CHECKING:
    from retinatriage.records.history import History

T = TypeVar("T")
Unsafe = Literal["", "history damaged", "backup failed", "recovery key not kept", "no second backup"]


class _Waiting(NamedTuple):
    start: Callable[[], object]
    gave_up: Callable[[], object]
    create: bool


class _DoubtfulDateError(RefusedError):
    """The history contradicts today's date."""


class HistoryAccess(QObject):
    changed = Signal()
    """The history was opened, locked or written to, or `reminder` changed."""
    restored = Signal()
    """A backup has taken the history's place: no patient or record that was read before may be used again."""
    patient_gone = Signal(str)
    """With an ID that was erased, merged away or corrected: its records must not be saved to again."""

    def __init__(self, window: QWidget, parent: QObject) -> None:
        super().__init__(parent)
        self.worker = Worker(self)
        self.window, self.session = window, HistorySession()
        self._waiting: list[_Waiting] = []
        self._closed = False
        self._date_confirmed_despite = ""
        self.backups = BackupKeeper(self, self.session)
        self.idle_lock = IdleLock(window, self.worker, self.session)
        self._announced = self.state, self.reminder
        self.backups.changed.connect(self.announce)
        self.idle_lock.changed.connect(self.announce)
        self.changed.connect(self.backups.keep_up)

    @property
    def state(self) -> State:
        return "locked" if self.idle_lock.dialog else self.session.state

    @property
    def recovery_key_kept(self) -> bool:
        return self.session.recovery_key_kept

    @property
    def reminder(self) -> Unsafe:
        """What stands between the open history and its being safe, in a few words."""
        if self.session.state != "open":
            return ""
        status = self.backups.status
        if self.session.is_damaged:
            return "history damaged"
        if not self.recovery_key_kept:
            return "recovery key not kept"
        if status and status.problem:
            return "backup failed"
        return "no second backup" if status and not status.has_second_place else ""

    @property
    def title(self) -> str:
        """Whose history this is, and whether it is open."""
        whose = whose_history()
        return whose if self.state in ("open", "not opened yet", "not set up yet") else f"{whose} · {self.state}"

    def run(
        self,
        job: Callable[["History"], T],
        done: Callable[[T], object] = lambda _: None,
        gave_up: Callable[[], object] = lambda: None,
        create: bool = False,
        saves: bool = False,
    ) -> None:
        """Run `job` on the history's thread, first unlocking the history or, with `create`, setting it up.

        A refusal is shown to the user; `gave_up` is called before that, when the user cancels, and where there is
        no history and no `create`. `state` then says which. With `create` or `saves`, a doubtful date is questioned.
        """
        if create or saves:
            start = partial(self.start_saving, job, done, partial(self._failed, gave_up))
        else:
            start = partial(self.worker.run, self.bound(job), done, partial(self._failed, gave_up))
        if self.session.history and not self._waiting:
            start()
            return
        self._waiting.append(_Waiting(start, gave_up, create))
        if len(self._waiting) == 1:
            self.worker.run(self.session.open, lambda _: self._release(), self._ask)

    def peek(self, job: Callable[["History"], T], done: Callable[[T], object] = lambda _: None) -> None:
        """As `run`, but it asks nothing and says nothing where the history is absent or locked."""

        def succeeded(result: T) -> None:
            self.announce()
            done(result)

        def failed(error: Exception) -> None:
            self.announce()
            if not isinstance(error, RefusedError):
                raise error

        self.worker.run(self.bound(job), succeeded, failed)

    def run_apart(
        self, job: Callable[["History"], T], done: Callable[[T], object], gave_up: Callable[[], object]
    ) -> None:
        """As `run`, for a long job: it gets the backups' thread and a connection of its own, so that saves go on."""

        def apart(recovery_key: str) -> T:
            from retinatriage.records.opening import open_history

            with open_history(recovery_key) as history:
                return job(history)

        def start(recovery_key: str) -> None:
            self.backups.worker.run(partial(apart, recovery_key), done, partial(self._failed, gave_up))

        self.run(lambda history: history.access.recovery_key, start, gave_up)

    def start_saving(
        self, job: Callable[["History"], T], done: Callable[[T], object], failed: Callable[[Exception], object]
    ) -> None:
        """Run a job that saves to the open history, first asking about a date that the history contradicts."""

        def if_date_is_sure(history: "History") -> T:
            from retinatriage.records.clock import doubt_about_date

            if (doubt := doubt_about_date(history.store)) not in ("", self._date_confirmed_despite):
                raise _DoubtfulDateError(doubt)
            return job(history)

        def ask(error: Exception) -> None:
            if not isinstance(error, _DoubtfulDateError):
                failed(error)
            elif confirm(self.window, "Is today’s date right?", str(error), "The date is right"):
                self._date_confirmed_despite = str(error)
                self.start_saving(job, done, failed)
            else:
                failed(RefusedError("Nothing was saved. Set this computer’s clock, and save again."))

        self.worker.run(self.bound(if_date_is_sure), done, ask)

    def bound(self, job: Callable[["History"], T]) -> Callable[[], T]:
        """`job` in the form that `worker` takes, for a dialog that shows its own refusals."""
        return lambda: job(self.session.open())

    def recovery_key_was_kept(self) -> None:
        self.session.recovery_key_kept = True
        self.announce()

    def restore(self, why: str = "") -> QDialog:
        """Offer the backups. It needs no open history."""
        from retinatriage_gui.safety.questions import offer_restore

        return offer_restore(self, why)

    def close(self) -> None:
        """Finish the saves and the closing backup, with the window out of sight."""
        if self._closed:
            return
        self._closed = True
        self.idle_lock.set_minutes(0)
        self.window.hide()
        drained = Event()
        self.worker.run(drained.set)
        drained.wait()
        problem = self.backups.finish()
        self.worker.run(self.session.close)
        self.worker.stop()
        if problem:
            tell(None, "The last backup failed", f"{problem}\n\nAll that was saved is on this computer.")

    def announce(self) -> None:
        """Emit `changed`, if the state or the reminder has."""
        if (self.state, self.reminder) != self._announced:
            self._announced = self.state, self.reminder
            self.changed.emit()

    def _release(self) -> None:
        """Start, or give up, all that waited on one question."""
        waiting, self._waiting = self._waiting, []
        for one in waiting:
            (one.start if self.session.history else one.gave_up)()
        self.announce()

    def _failed(self, gave_up: Callable[[], object], error: Exception) -> None:
        from retinatriage.records.errors import DamagedError

        gave_up()
        if isinstance(error, DamagedError):
            if not self.backups.paused:  # One offer serves all the jobs that fail.
                self.restore("The history is damaged.")
        elif isinstance(error, RefusedError):
            tell(self.window, "History", str(error))
        else:
            raise error

    def _ask(self, error: Exception) -> None:
        from retinatriage_gui.safety.questions import ask

        self.announce()
        if not ask(self, error, any(one.create for one in self._waiting), self._release):
            self._failed(self._release, error)
