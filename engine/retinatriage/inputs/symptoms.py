"""Red-flag symptoms: any one of them is a sudden symptom, and needs same-day care."""

from collections.abc import Collection, Mapping

from retinatriage.inputs.catalogue import CATALOGUE, RED_FLAGS
from retinatriage.inputs.kinds import Entry
from retinatriage.inputs.typed_dates import period_of
from retinatriage.words import joined


def follow_red_flags(entries: dict[str, Entry], invalid: Collection[str]) -> None:
    """Make sudden symptoms a yes if any red flag is one, or is invalid, whatever else was typed."""
    stated = entries.get("sudden_symptoms")
    if (flags := _present(entries)) and not (stated and stated.typed == "yes"):
        entries["sudden_symptoms"] = Entry("yes", "yes", derived_from=flags[0])
    elif any(name in invalid for name in RED_FLAGS):
        entries["sudden_symptoms"] = Entry("yes", "yes")


def described(entries: Mapping[str, Entry]) -> str:
    """Return “New floaters and flashes, right eye, since 2027-01-01”, or nothing if there are no symptoms."""
    named = _present(entries) or _present(entries, ("sudden_symptoms",)) or _present(entries, ("gradual_symptoms",))
    if not named:
        return ""
    parts = [joined(CATALOGUE[name].in_sentence for name in named)]
    if eye := entries.get("symptom_eye"):
        parts.append("both eyes" if eye.typed == "both" else f"{eye.typed} eye")
    if onset := entries.get("symptom_onset"):
        since = "since the" if onset.value and period_of(onset).is_a_week else "since"
        parts.append(f"{since} {onset.typed}" if onset.value else f"onset “{onset.typed}”")
    text = ", ".join(parts)
    return text[0].upper() + text[1:]


def _present(entries: Mapping[str, Entry], names: tuple[str, ...] = RED_FLAGS) -> list[str]:
    return [name for name in names if name in entries and entries[name].typed == "yes"]
