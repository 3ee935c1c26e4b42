"""The kinds of argument that several commands take."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

import click

from retinatriage.inputs.typed_dates import read_day

FILE = click.Path(dir_okay=False, path_type=Path)


def date_option(name: str, text: str, *parameter: str) -> Callable[[Any], Any]:
    """Declare an option that takes a date or “today”. `parameter` names it where `name` cannot."""

    def read(_: click.Context, __: click.Parameter, typed: str | None) -> date | None:
        return None if typed is None else read_day(name, typed)

    return click.option(name, *parameter, metavar="DATE", callback=read, help=text)
