"""A model card as headed paragraphs and tables, for the window, the command line and the manual alike."""

from dataclasses import dataclass

from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.kinds import Quantity
from retinatriage.models.card import Performance
from retinatriage.models.pack import Pack


@dataclass(frozen=True)
class Section:
    heading: str
    paragraphs: tuple[str, ...] = ()
    header: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()


def card_sections(pack: Pack) -> list[Section]:
    card = pack.card
    sections = (
        Section("Population", (card.population,)),
        _figures(pack, "Figures on unseen patients", _how_measured(pack), card.performance),
        Section("Limits", card.limits),
        _figures(pack, "In another population", (card.elsewhere_note,), card.elsewhere),
        _figures(pack, "By subgroup", (), card.subgroups),
        Section("Inputs", (), ("Input", "Calibrated for"), tuple(_input(pack, name) for name in pack.inputs)),
        _blanks(pack),
        Section("Method", (card.method,)),
        Section("Credits", card.credits),
    )
    return [section for section in sections if any(section.paragraphs) or section.rows]


def _how_measured(pack: Pack) -> tuple[str, ...]:
    paragraphs = [pack.card.evaluation]
    if cut := pack.card.threshold:
        paragraphs.append(
            f"The default threshold is a risk of {cut.risk:.1%} for {pack.outcomes[cut.outcome].label.lower()}. It was "
            f"set to find {cut.sensitivity:.0%} of the cases, and flags {cut.flagged:.0%} of patients."
        )
    return tuple(paragraphs)


def _figures(pack: Pack, heading: str, paragraphs: tuple[str, ...], figures: tuple[Performance, ...]) -> Section:
    return Section(
        heading,
        paragraphs,
        ("Group", "Outcome", "Cases", "AUC", "Calibration slope", "Predicted", "Observed"),
        tuple(
            (
                p.group,
                pack.outcomes[p.outcome].label,
                f"{p.cases:,} of {p.people:,}",
                f"{p.auc:.3f}",
                f"{p.slope:.2f}",
                f"{p.predicted:.1%}",
                f"{p.observed:.1%}",
            )
            for p in figures
        ),
    )


def _blanks(pack: Pack) -> Section:
    return Section(
        "With inputs left blank",
        (),
        ("Group", "Outcome", "Blank", "AUC", "Slope", "Predicted", "Observed"),
        tuple(
            (
                b.group,
                pack.outcomes[b.outcome].label,
                b.blank,
                f"{b.auc:.3f}",
                f"{b.slope:.2f}",
                f"{b.predicted:.1%}",
                f"{b.observed:.1%}",
            )
            for b in pack.card.with_blanks
        ),
    )


def _input(pack: Pack, name: str) -> tuple[str, str]:
    spec = CATALOGUE[name]
    if isinstance(spec, Quantity) and name in pack.card.ranges:
        return spec.label, spec.span(*pack.card.ranges[name], spec.units[0])
    return spec.label, spec.accepts
