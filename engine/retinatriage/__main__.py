"""The `retinatriage` command: the window with no arguments, otherwise the command line."""

import atexit
import gc
import os
import sys
from io import TextIOWrapper
from pkgutil import resolve_name

from retinatriage.drafts import clear_abandoned_drafts
from retinatriage.paths import cache_folder


def main() -> None:
    # matplotlib's scan of the system's fonts takes seconds at first launch. Skipping it needs a font cache of our own.
    os.environ["MPL_IGNORE_SYSTEM_FONTS"] = "1"
    os.environ["MPLCONFIGDIR"] = str(cache_folder() / "matplotlib")
    # The arrays are small: more threads only take time to start and memory to keep.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Output to a pipe or a file is UTF-8, whatever the system's code page can spell.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    # Collecting cycles on the way out would take a tenth of a short command's time.
    atexit.register(gc.freeze)
    clear_abandoned_drafts()
    # Each is found by name, so that neither pays for the other's imports.
    if not sys.argv[1:]:
        sys.exit(resolve_name("retinatriage_gui.app:main")())
    # Imports make many objects and no garbage.
    gc.set_threshold(200_000)
    # Left to read them itself, click on Windows turns a patient's ID such as `~` or `A*` into a path.
    resolve_name("retinatriage.cli.main:main")(sys.argv[1:])


if __name__ == "__main__":
    main()
