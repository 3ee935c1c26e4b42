import gc
import threading
import weakref

import pytest
from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QLabel
from shiboken6 import delete

from retinatriage_gui.garbage import GENERATIONS, Collector
from retinatriage_gui.worker import Latest, Worker


class Held:
    def job(self):
        return "text"


@pytest.fixture
def worker(qapp):
    yield (made := Worker(parent := QObject()))
    made.stop()
    delete(parent)


def finish(qtbot, worker):
    qtbot.waitUntil(lambda: not worker.pending)


def test_results_and_failures_come_in_order_on_the_windows_thread(qtbot, worker):
    def note(answer):
        answers.append((answer, threading.current_thread()))

    answers, result = [], {"a": [1]}
    worker.run(lambda: result, note)
    worker.run(lambda: 1 / 0, failed=lambda error: note(type(error)))
    finish(qtbot, worker)
    assert answers == [(result, threading.main_thread()), (ZeroDivisionError, threading.main_thread())]
    assert answers[0][0] is result


def test_a_failure_that_is_no_exception_does_not_end_the_thread(qtbot, worker):
    def panic():
        raise BaseException("a panic")

    answers = []
    worker.run(panic, failed=lambda error: answers.append(str(error)))
    worker.run(lambda: "next", answers.append)
    finish(qtbot, worker)
    assert answers == ["a panic", "next"]


def test_what_a_job_holds_is_let_go_at_once_and_on_the_windows_thread(qtbot, worker):
    freed_on = []
    weakref.finalize(held := Held(), lambda: freed_on.append(threading.current_thread()))
    worker.run(held.job)
    del held
    finish(qtbot, worker)
    assert freed_on == [threading.main_thread()]


@pytest.mark.parametrize("line", [lambda worker: worker, Latest])
def test_a_widget_that_was_deleted_gets_no_result(qtbot, worker, line):
    gone, kept = QLabel(), QLabel()
    for label in (gone, kept):
        line(worker).run(Held().job, label.setText)
    delete(gone)
    finish(qtbot, worker)
    assert kept.text() == "text"


def test_only_the_newest_of_a_line_of_jobs_is_run(qtbot, worker):
    ran, shown, latest, free = [], [], Latest(worker), threading.Event()
    worker.run(free.wait)
    for number in range(3):
        latest.run(lambda number=number: ran.append(number) or number, shown.append)
    free.set()
    finish(qtbot, worker)
    assert ran == shown == [2]


def tick(collector):
    busy = [[] for _ in range(2 * gc.get_threshold()[0])]
    collector.timeout.emit()
    busy.clear()


def old_cycle(while_alive):
    held = Held()
    held.itself = held
    while_alive()
    return weakref.ref(held)


@pytest.fixture
def collector(qapp):
    yield Collector(parent := QObject())
    delete(parent)
    gc.unfreeze()
    gc.enable()


def test_the_collector_reaches_old_cycles_and_leaves_none_to_other_threads(collector):
    tick(collector)
    alive = old_cycle(lambda: gc.collect(1))
    for _ in GENERATIONS:
        tick(collector)
    assert not gc.isenabled()
    assert alive() is None


def test_a_cycle_frozen_with_the_imports_is_freed_when_the_user_turns_away(qapp, collector):
    alive = old_cycle(lambda: tick(collector))
    gc.collect()
    assert alive()
    qapp.applicationStateChanged.emit(Qt.ApplicationState.ApplicationInactive)
    assert alive() is None


def test_old_generations_wait_until_no_job_is_running(qtbot, collector):
    tick(collector)
    alive, worker = old_cycle(lambda: gc.collect(1)), Worker(collector.parent())
    worker.run((free := threading.Event()).wait)
    for _ in GENERATIONS:
        tick(collector)
    free.set()
    worker.stop()
    assert alive()
