"""`retinatriage clinic`."""

from dataclasses import replace

import click

from retinatriage.care.paper.letterhead import Letterhead, as_settings, letterhead_of
from retinatriage.cli.output import echo_json, json_option
from retinatriage.settings import change_settings, load_settings


@click.command()
@click.option("--name", metavar="TEXT")
@click.option("--address", metavar="TEXT")
@click.option("--phone", metavar="TEXT", help="The number that patients and specialists should call.")
@click.option("--emergency", metavar="TEXT", help="Where a patient with sudden eye symptoms goes, with its phone.")
@click.option("--clinician", metavar="TEXT", help="Who signs. It is kept for this login alone.")
@json_option
def clinic(as_json: bool, **details: str | None) -> None:
    """Show or change what heads every printed page. An empty text takes a detail off."""
    letterhead = change_letterhead(**details)
    if as_json:
        echo_json(letterhead)
        return
    for detail, text in vars(letterhead).items():
        click.echo(f"{detail.capitalize()}: {', '.join(text.splitlines()) or 'not set'}")


def change_letterhead(**details: str | None) -> Letterhead:
    """Keep the details that were given, and return the whole letterhead."""
    settings = load_settings()
    given = {detail: text.strip() for detail, text in details.items() if text is not None}
    letterhead = replace(letterhead_of(settings), **given)
    if given:
        change_settings(**as_settings(letterhead, settings))
    return letterhead
