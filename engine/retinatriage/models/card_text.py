"""A model card as headed paragraphs and tables, for the window, the command line and the manual alike."""

from dataclasses import dataclass

from msgspec.structs import astuple

from retinatriage.inputs.acuity import Acuity, snellen
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.kinds import Quantity
from retinatriage.inputs.vision import PER_EYE
from retinatriage.models.card import LEAST_AUC, Performance
from retinatriage.models.eyes import eyes_of
from retinatriage.models.pack import Pack
from retinatriage.words import joined


@dataclass(frozen=True)
class Section:
    heading: str
    paragraphs: tuple[str, ...] = ()
    header: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()


def card_sections(pack: Pack, with_threshold: bool = True) -> list[Section]:
    """Return a card's sections.

    `with_threshold` is false where the course model's threshold is used in place of the pack's.
    """
    card = pack.card
    sections = (
        Section("In short", _in_short(pack)),
        Section("Population", (card.population,)),
        _figures(pack, "Figures on unseen patients", _how_measured(pack, with_threshold), card.performance),
        _gains(pack),
        _skills(pack),
        Section("Limits", card.limits),
        _figures(pack, "In another population", (card.elsewhere_note,), card.elsewhere),
        _figures(pack, "By subgroup", (), card.subgroups),
        Section("Inputs", (), ("Input", "Range"), tuple(_input(pack, name) for name in pack.inputs)),
        _blanks(pack),
        Section("Method", (card.method,)),
        Section("Credits", card.credits),
    )
    return [section for section in sections if any(section.paragraphs) or section.rows]


def _in_short(pack: Pack) -> tuple[str, ...]:
    """Return the AUCs in plain words, for the group that the model is meant for."""
    card, first = pack.card, {figures.outcome: figures.auc.value for figures in reversed(pack.card.performance)}
    said = [
        f"{100 * first[name]:.0f} times in 100 for {o.label.lower()}"
        for name, o in pack.outcomes.items()
        if name in first
    ]
    if not said:
        return ()
    paragraphs = [
        "Shown two new patients, only one of whom has the disease, the model gives that one the higher risk "
        f"{joined(said)}. A coin would be right 50 times. It was tested on: {card.performance[0].group}."
    ]
    if gains := [gain.difference for gain in card.gains if gain.group == card.gains[0].group]:
        added = max((gain.value for gain in gains if gain.low > 0), default=0)
        paragraphs.append(
            f"The vision tests add {f'about {100 * added:.0f}' if added else 'nothing measurable'} to that."
        )
    if card.skills and not card.least_enough:
        paragraphs.append("That is too close to chance, so the app shows no number from it.")
    return tuple(paragraphs)


def _how_measured(pack: Pack, with_threshold: bool) -> tuple[str, ...]:
    paragraphs = [pack.card.evaluation]
    if with_threshold and (cut := pack.card.threshold):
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


def _gains(pack: Pack) -> Section:
    return Section(
        "What the vision tests add",
        (),
        ("Group", "Outcome", "Beside", "AUC without", "AUC with", "Gain"),
        tuple(
            (
                g.group,
                pack.outcomes[g.outcome].label,
                g.beside,
                f"{g.without.value:.3f}",
                f"{g.with_tests.value:.3f}",
                "{:+z.3f} ({:+z.3f} to {:+z.3f})".format(*astuple(g.difference)),
            )
            for g in pack.card.gains
        ),
    )


def _skills(pack: Pack) -> Section:
    """Return the least that each outcome needs, and what the vision tests do on their own."""
    card, rows = pack.card, []
    for name, outcome in pack.outcomes.items():
        alone = [skill for skill in card.skills if skill.outcome == name and PER_EYE.keys() >= {*skill.inputs}]
        listed = [skill for skill in card.least_enough if skill.outcome == name]
        for skill in dict.fromkeys(listed + sorted(alone, key=lambda skill: len(skill.inputs))[-1:]):
            held = any({*skill.inputs} >= {*least.inputs} for least in listed)
            rows.append(
                (outcome.label, _listed(pack, skill.inputs), f"{skill.auc:.3f}", "shown" if held else "withheld")
            )
    rule = (
        f"An estimate needs entries whose AUC has an interval above {LEAST_AUC}, as has every fuller set that was "
        "measured. These are the least that will do, beside the vision tests alone. An outcome that is part of "
        "another needs that one too."
    )
    return Section(
        "What a risk estimate needs", (rule,) if rows else (), ("Outcome", "Entries", "AUC", "Number"), tuple(rows)
    )


def _listed(pack: Pack, names: tuple[str, ...]) -> str:
    tests = PER_EYE.keys() & pack.inputs
    for label, some in (
        ("All vision tests", tests),
        ("That eye’s tests", {n for n in tests if PER_EYE[n].eye == "right"}),
    ):
        if len(some) > 1 and some == tests.intersection(names):
            return ", ".join([*(_label(pack, name) for name in names if name not in some), label])
    return ", ".join(_label(pack, name) for name in names)


def _label(pack: Pack, name: str) -> str:
    if name not in CATALOGUE:
        return f"{pack.spec(name).label} ({name})"
    if name not in PER_EYE or len(eyes_of(pack)) == 1:
        return CATALOGUE[name].label
    test = PER_EYE[name]
    return f"{test.label} (other eye)" if test.eye == "left" else test.label


def _input(pack: Pack, name: str) -> tuple[str, str]:
    spec = pack.spec(name)
    if isinstance(spec, Quantity) and name in pack.card.ranges:
        return _label(pack, name), spec.span(*pack.card.ranges[name], spec.units[0])
    if isinstance(spec, Acuity) and name in pack.card.ranges:
        return _label(pack, name), f"up to {snellen(pack.card.ranges[name][1])}"
    return _label(pack, name), spec.accepts
