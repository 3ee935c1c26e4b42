"""What the real processes of the tests do."""

import multiprocessing
import os
import subprocess
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psutil  # noqa: F401  Loaded now, since another login may be unable to read the Python installation.

from retinatriage.cli.history import unlocked_history
from retinatriage.errors import RefusedError
from retinatriage.files import drafting
from retinatriage.paths import whose_history
from retinatriage.records.opening import open_history
from retinatriage.records.vault import rekeying
from tests.records.samples import PASSPHRASE, visit

CONTEXT = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
CONTEXT.set_forkserver_preload([__name__, "pytest", "keyring"])


@contextmanager
def running(work, home, *args):
    """Gives the process, and the pipe down which it reports."""
    ours, theirs = CONTEXT.Pipe(duplex=False)
    process = CONTEXT.Process(target=_run, args=(work, str(home), theirs, args))
    process.start()
    theirs.close()
    try:
        yield process, ours
    finally:
        process.kill()
        process.join()
        ours.close()


def command(*args, before=(), **environment):
    """Runs `retinatriage` with no terminal. `before` is a program that starts it."""
    return subprocess.run(
        [*map(str, before), sys.executable, "-m", "retinatriage", *map(str, args)],
        env=os.environ | environment,
        input="",
        capture_output=True,
        text=True,
    )


def assert_refused(result, *phrases):
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1), result.stderr
    assert all(phrase in result.stderr for phrase in phrases), result.stderr


def outcome(work, home, *args):
    with running(work, home, *args) as (_, pipe):
        return pipe.recv()


def _run(work, home, pipe, args):
    os.environ["RETINATRIAGE_HOME"] = home
    try:
        pipe.send(work(pipe, *args))
    except RefusedError as error:
        pipe.send(str(error))


def save_until_killed(pipe, recovery_key, prefix):
    assessment = visit()
    with open_history(recovery_key) as history:
        for number in count():
            history.save(f"{prefix}-{number}", assessment, "Fictional Person")
            pipe.send(f"{prefix}-{number}")


def save_as_a_script(_, saves, barrier=None, login=None):
    os.environ["RETINATRIAGE_PASSPHRASE"] = PASSPHRASE
    if login:
        os.setgroups([])
        os.setgid(login[1])
        os.setuid(login[0])
    if barrier:
        barrier.wait()
    with unlocked_history(create=True) as history:
        for _ in range(saves):
            history.save("SAME", visit())
        return whose_history()


def hold_open(pipe, recovery_key):
    with open_history(recovery_key):
        pipe.send("open")
        CONTEXT.Event().wait()


def write_until_killed(pipe, path):
    with drafting(path) as draft:
        draft.write_text("Quentin Fictional")
        (parts := draft.with_name(f"{draft.name}-parts")).mkdir()
        (parts / "rows").write_text("Quentin Fictional")
        pipe.send("writing")
        CONTEXT.Event().wait()


def change_passphrase_until(_, recovery_key, step):
    """Dies, with no clearing up, at one of the renamings of a change of passphrase."""

    def dying(source, target):
        if next(steps) == step:
            os._exit(1)
        move(source, target)

    steps, move = count(), rekeying.move
    rekeying.move = dying
    with open_history(recovery_key) as history:
        history.access.set_passphrase("the second passphrase")


def fill_the_disk():
    """Run where the data folder is on a small disk of its own."""
    ballast = Path(os.environ["RETINATRIAGE_HOME"]).with_name("ballast")
    ballast.write_bytes(bytes(1_500_000))
    os.environ["RETINATRIAGE_PASSPHRASE"] = PASSPHRASE
    with unlocked_history(create=True) as history:
        try:
            for confirmed in count():  # noqa: B007
                history.save("FULL", visit())
        except RefusedError as error:
            print(error)
        print(history.backups.keep_up().problem)
        ballast.unlink()
        history.save("FULL", visit())
    with unlocked_history(create=False) as history:
        print(confirmed + 1, len(history.chart("FULL").assessments))


if __name__ == "__main__":
    fill_the_disk()
