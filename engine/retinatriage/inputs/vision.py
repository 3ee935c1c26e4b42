"""The vision tests, declared once for both eyes: acuity, the field screening, and the battery of Wright et al."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal, get_args

from retinatriage.inputs.acuity import BEYOND_MEASURE, Acuity, in_letters, letters_between
from retinatriage.inputs.field_map import FieldScreening
from retinatriage.inputs.kinds import Entry, Quantity
from retinatriage.inputs.units import Unit

Eye = Literal["right", "left"]
Worse = Literal["higher", "lower"]

EYES: tuple[Eye, ...] = get_args(Eye)
TESTS = {
    "acuity": "Distance acuity",
    "field": "Field screening",
    "near": "Near acuity",
    "reading": "Reading speed",
    "low_luminance": "Low-luminance acuity",
    "skill": "SKILL card",
    "contrast": "Pelli-Robson contrast",
    "moorfields": "Moorfields acuity",
    "matrix": "Matrix 24-2 perimetry",
    "microperimetry": "Microperimetry",
}
"""What a practice may own, with its label. A test gives one or two measures."""


@dataclass(frozen=True)
class _Letters(Quantity):
    units: tuple[Unit, ...] = (Unit("letters", spellings=("letter",)),)
    possible: tuple[float, float] = (0, 120)

    def read(self, text: str, unit: Unit | None = None) -> Entry:
        entry = super().read(text, unit)
        return replace(entry, typed=in_letters(float(entry.value)))


_SIDES = {"right": ("right", "right eye", "od", "re", "r"), "left": ("left", "left eye", "os", "le", "l")}
_DB = (Unit("dB"),)
_MEASURES: tuple[tuple[str, Worse, Quantity | Acuity], ...] = (
    ("acuity", "higher", Acuity("acuity", "Acuity", synonyms="va, visual acuity, presenting acuity, presenting va")),
    (
        "acuity",
        "higher",
        Acuity("corrected_acuity", "Corrected acuity", synonyms="bcva, best corrected acuity, pinhole, pinhole va"),
    ),
    ("field", "higher", FieldScreening("field", "Field", synonyms="fdt, field screening, visual field")),
    ("near", "higher", Acuity("near_acuity", "Near acuity", near=True, synonyms="nva, near va")),
    ("reading", "lower", Quantity("reading_index", "Reading index", (Unit("wpm/size"),), (0, 1000))),
    ("low_luminance", "higher", Acuity("low_luminance_acuity", "Low-luminance acuity", synonyms="llva")),
    ("skill", "lower", _Letters("skill_light", "SKILL light side")),
    ("skill", "lower", _Letters("skill_dark", "SKILL dark side")),
    (
        "contrast",
        "lower",
        Quantity(
            "contrast",
            "Contrast sensitivity",
            (Unit("logCS", spellings=("log", "log units")),),
            (0, 2.3),
            synonyms="pelli robson",
        ),
    ),
    ("moorfields", "higher", Acuity("moorfields_acuity", "Moorfields acuity", synonyms="moorfields")),
    ("matrix", "lower", Quantity("matrix_md", "Matrix mean deviation", _DB, (-40, 15), synonyms="mean deviation")),
    ("matrix", "higher", Quantity("matrix_psd", "Matrix pattern SD", _DB, (0, 25), synonyms="psd")),
    ("microperimetry", "lower", Quantity("microperimetry_mean", "Microperimetry mean", _DB, (-1, 36))),
    ("microperimetry", "lower", Quantity("microperimetry_central", "Microperimetry centre", _DB, (-1, 36))),
)


@dataclass(frozen=True)
class PerEye:
    """One measure of one eye."""

    spec: Quantity | Acuity
    eye: Eye
    twin: str
    """The name of the same measure in the other eye."""
    measure: str
    """The name without its eye."""
    label: str
    """The label without its eye."""
    test: str
    worse: Worse
    """The way that its number moves as sight gets worse."""


def _for_eye(eye: Eye, test: str, worse: Worse, spec: Quantity | Acuity) -> PerEye:
    names = filter(None, (spec.name, *spec.synonyms.split(", ")))
    first, proper = spec.label.split()[0], ("Matrix", "Moorfields", "SKILL")
    own = replace(
        spec,
        name=f"{eye}_{spec.name}",
        label=f"{eye.title()} {spec.label if first in proper else spec.label.lower()}",
        synonyms=", ".join(f"{side} {name}, {name} {side}" for name in names for side in _SIDES[eye]),
    )
    return PerEye(own, eye, f"{EYES[eye == 'right']}_{spec.name}", spec.name, spec.label, test, worse)


PER_EYE = {each.spec.name: each for each in (_for_eye(eye, *measure) for measure in _MEASURES for eye in EYES)}
"""By input name, each right eye's before its twin."""
DISTANCE_ACUITIES = frozenset(name for name, each in PER_EYE.items() if each.test == "acuity")
"""Those that are compared from visit to visit."""

DEFICITS = {
    "Low-luminance deficit": ("corrected_acuity", "low_luminance_acuity"),
    "SKILL deficit": ("skill_light", "skill_dark"),
}
"""The letters lost between two measures. They are no inputs: a model is given the two that they follow from."""
DOUBTED_LETTERS = 10
"""Two lines of a chart, which is more than a retest varies."""


def deficits(entries: Mapping[str, Entry], eye: Eye) -> dict[str, float]:
    """In letters, by label, where both measures are known."""
    found = {}
    for label, measures in DEFICITS.items():
        light, dark = (entries.get(f"{eye}_{measure}") for measure in measures)
        if light and dark and BEYOND_MEASURE.keys().isdisjoint((light.typed, dark.typed)):
            found[label] = _letters_lost(light, dark)
    return found


def doubts(entries: Mapping[str, Entry]) -> Iterator[str]:
    """Pairs that look swapped. None is refused, since a pinhole can make a diseased macula see worse."""
    for eye, measures in product(EYES, (("corrected_acuity", "acuity"), *DEFICITS.values())):
        better, worse = (f"{eye}_{measure}" for measure in measures)
        if better in entries and worse in entries and _letters_lost(entries[worse], entries[better]) >= DOUBTED_LETTERS:
            first, second = (f"{PER_EYE[name].spec.in_sentence} ({entries[name].typed})" for name in (better, worse))
            yield f"The {first} is much worse than the {second}. Are the two swapped?"


def _letters_lost(better: Entry, worse: Entry) -> float:
    counted = better.unit == _Letters.units[0].symbol
    return float(better.value) - float(worse.value) if counted else letters_between(better, worse)
