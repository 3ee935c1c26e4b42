"""`retinatriage models`."""

import click
from msgspec.structs import asdict
from tabulate import tabulate

from retinatriage.cli.output import echo_json, json_option
from retinatriage.models.card_text import card_sections
from retinatriage.models.library import load_model, model_ids
from retinatriage.models.pack import Pack


@click.command()
@click.argument("model_id", metavar="[ID]", required=False)
@json_option
def models(model_id: str | None, as_json: bool) -> None:
    """List the installed models, or print the card of one."""
    packs = [load_model(each) for each in ([model_id] if model_id else model_ids())]
    if as_json:
        echo_json([_summary(pack) for pack in packs])
    elif model_id:
        click.echo(card_markdown(packs[0]))
    else:
        rows = [(pack.id, pack.version, pack.card.title, ", ".join(pack.outcomes)) for pack in packs]
        click.echo(tabulate(rows, ("ID", "Version", "Title", "Outcomes"), disable_numparse=True))


def card_markdown(pack: Pack) -> str:
    blocks = [f"# `{pack.id}` {pack.version}: {pack.card.title}"]
    for section in card_sections(pack):
        blocks += [f"## {section.heading}", *section.paragraphs]
        if section.rows:
            blocks.append(tabulate(section.rows, section.header, "github", disable_numparse=True))
    return "\n\n".join(blocks)


def _summary(pack: Pack) -> dict[str, object]:
    named = {"id": pack.id, "version": pack.version, "inputs": pack.inputs, "outcomes": list(pack.outcomes)}
    return named | asdict(pack.card)
