"""The command table, and the one place where a refusal becomes exit status 2."""

from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

import click

from retinatriage import __version__
from retinatriage.errors import RefusedError

COMMANDS = {
    "assess": "retinatriage.cli.assess:assess",
    "history": "retinatriage.cli.history:history",
    "models": "retinatriage.cli.models:models",
    "score": "retinatriage.cli.score:score",
    "import": "retinatriage.cli.register:import_",
    "worklist": "retinatriage.cli.register:worklist",
    "programme": "retinatriage.cli.programme:programme",
    "referral": "retinatriage.cli.referral:referral",
    "plan": "retinatriage.cli.referral:plan_",
    "contact": "retinatriage.cli.referral:contact",
    "letters": "retinatriage.cli.letters:letters",
    "clinic": "retinatriage.cli.clinic:clinic",
    "validate": "retinatriage.cli.validate:validate",
    "read": "retinatriage.cli.read:read",
    "train": "retinatriage.cli.train:train",
    "compare": "retinatriage.cli.train:compare",
    "self-test": "retinatriage_gui.self_test:self_test",
    "records": "retinatriage.cli.records:records",
    "backup": "retinatriage.cli.backups:backup",
    "restore": "retinatriage.cli.backups:restore",
    "salvage": "retinatriage.cli.backups:salvage",
}
"""Each command is imported when it is called, so that none pays for another's libraries."""


class _Refusal(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(COMMANDS[cmd_name]) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RefusedError as error:
            raise _Refusal(str(error)) from None


@click.group("retinatriage", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="retinatriage")
def main() -> None:
    """Who needs an eye exam first, and why. With no command, the window opens."""


@main.result_callback()
def _tell_of_a_move(_: object) -> None:
    """Say after each command that the clinic was moved to a new model, until it has chosen one."""
    from retinatriage.models.superseded import moved_notice
    from retinatriage.settings import load_settings

    # A command that needs the settings has already refused a damaged file.
    with suppress(RefusedError):
        if superseded := load_settings().superseded:
            ways = "`retinatriage validate --exams --adopt` does that, and `retinatriage models --use labs` keeps it."
            click.echo(f"{moved_notice(superseded)} {ways}", err=True)
