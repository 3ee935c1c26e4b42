"""What commands print."""

import click
import msgspec

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")


def echo_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value)))
