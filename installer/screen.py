"""A screen of our own, for building and testing on a Linux machine that may have none."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from installer.toolchain import need_debian


@contextmanager
def virtual_screen() -> Iterator[dict[str, str]]:
    """The variables that put a program on it. It is the size of a small clinic laptop's."""
    need_debian("xvfb")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        assert server.stdout
        try:
            yield {"DISPLAY": f":{server.stdout.readline().strip()}"}
        finally:
            server.terminate()
