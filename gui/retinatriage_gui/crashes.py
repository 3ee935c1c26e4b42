"""An unexpected error gives a readable dialog, and a log that cannot hold patient data."""

import sys
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from types import TracebackType

from retinatriage import __version__
from retinatriage.errors import RefusedError
from retinatriage.paths import make_home
from retinatriage_gui.widgets.dialogs import tell

LOG_NAME = "errors.log"


def report_unexpected_errors() -> None:
    sys.excepthook = _report


def _report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    if isinstance(error, RefusedError):
        tell(None, "Retina Triage cannot do that", str(error))
        return
    where = "It could not be logged."
    with suppress(OSError, RefusedError):
        where = f"The place in the code, with no patient data, is in {_log(error)}. Please pass it to your IT support."
    tell(
        None,
        "Something went wrong",
        f"The last step failed ({kind.__name__}). Saved records are not affected.\n\n{where}",
    )


def _log(error: BaseException) -> Path:
    """Only types and places in the code: an error's message may quote what was typed."""
    from traceback import walk_tb

    lines = [f"{datetime.now():%Y-%m-%d %H:%M:%S} Retina Triage {__version__} on {sys.platform}"]
    cause: BaseException | None = error
    while cause:
        lines.append(type(cause).__qualname__)
        for frame, line in walk_tb(cause.__traceback__):
            lines.append(f"  {frame.f_globals.get('__name__')}:{line} in {frame.f_code.co_qualname}")
        cause = cause.__cause__ or cause.__context__
    path = make_home() / LOG_NAME
    with path.open("a", encoding="utf-8") as log:
        print(*lines, "", sep="\n", file=log)
    return path
