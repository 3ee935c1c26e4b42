"""A model pack, and the one path by which it turns inputs into risks and explanations.

A blank is averaged over the pack's reference population. That average is also the value function of the Shapley
values, so the waterfall ends at the risk shown and gives a blank no bar. The exception is an informative blank,
which is a value like any other. The term of onset also tells a blank from an input that a coalition leaves out.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import compress
from operator import methodcaller
from typing import Annotated

import numpy as np
from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import replace

from retinatriage.inputs.acuity import Acuity
from retinatriage.inputs.catalogue import CATALOGUE, Input
from retinatriage.inputs.kinds import Choice, Quantity
from retinatriage.inputs.own import MOST_OPTIONS, OwnInput
from retinatriage.inputs.text import fold
from retinatriage.models.card import Card
from retinatriage.models.course.outcomes import EXAM
from retinatriage.models.encoded import NOT_MEASURED
from retinatriage.models.estimate import Estimate
from retinatriage.models.members import Member
from retinatriage.models.onset import INPUTS as ONSET_INPUTS
from retinatriage.models.onset import age_for_onset
from retinatriage.models.scorers import Additive, Scorer
from retinatriage.models.shapley import ExactGame, Game, SampledGame, ShapleyValues
from retinatriage.models.tables import Tables, logit, probability

ROWS_AT_ONCE = 1024
TRIED_VALUES = 16
"""How many evenly spaced reference values stand for what a blank might turn out to be."""
SWING_ROWS = 32
"""How many reference rows stand in for the other blanks meanwhile, unless all members are additive."""
TAIL = 0.025
RANGE_MARGIN = 0.25
"""A card's range leaves out the extreme patients. This share of its width, on each side, makes room for them."""
UNREAD = -np.inf
"""In a row, for an informative input that was measured but could not be read. It is unknown, and no blank."""
MOST_OUTCOMES = 16
MOST_REFERENCE_ROWS = 512
MOST_REFITS = 1000
MOST_OWN_INPUTS = 200
RESERVED_NAMES = frozenset({*CATALOGUE, EXAM, "urea", "model", "earlier", "date"})
"""No own input may have one: they mean something else wherever values are given by name."""


class Outcome(Struct, frozen=True, omit_defaults=True):
    label: str
    member: Member
    refits: Tables | None = None
    """An additive member fitted again on bootstrap samples, which gives its uncertainty."""
    within: str | None = None
    """An earlier outcome that this one is part of. The member then gives the share, so it can never exceed it."""
    lines: np.ndarray | None = None
    """In place of `refits`, for any member: a slope and a shift of its log-odds for each bootstrap calibration."""
    and_within: str | None = None
    """A second earlier outcome that this one never exceeds. Its share multiplies in too."""
    calibration: np.ndarray | None = None
    """A slope and a shift for the log-odds of the whole product: the member's first, then one pair for each draw."""

    @property
    def draws(self) -> int:
        """How many refits or lines give the range."""
        return self.refits.intercept.size if self.refits else 1 if self.lines is None else len(self.lines)

    def check(self, inputs: int) -> None:
        self.member.check(inputs)
        if self.refits:
            self.refits.check(inputs, refits=True)
            if self.lines is not None or not isinstance(self.member, Tables):
                raise ValueError("only an additive member without calibration lines can have refits")
        if self.lines is not None and self.lines.shape[1:] != (2,):
            raise ValueError("each calibration line needs a slope and a shift")
        if self.calibration is not None and self.calibration.shape != (1 + self.draws, 2):
            raise ValueError("a calibration needs a slope and a shift for the member and for each refit")
        if not 0 < self.draws <= MOST_REFITS:
            raise ValueError(f"a range needs 1 to {MOST_REFITS:,} refits or calibration lines")

    def rescaled(self, slope: float, shift: float) -> "Outcome":
        """Return the outcome with `slope` × the log-odds + `shift`, for the member and its range alike."""
        return replace(
            self,
            member=self.member.rescaled(slope, shift),
            refits=self.refits and self.refits.rescaled(slope, shift),
            lines=None if self.lines is None else self.lines @ [[1, -shift], [0, slope]] + [0, shift],
        )

    def scorer(self, reference: np.ndarray) -> Scorer:
        if isinstance(self.member, Tables):
            return Additive(self.member, self.refits, self.lines, reference)
        return Scorer(self.member, self.lines, reference)


class GoldenCase(Struct, frozen=True):
    """A fictional patient's risks at the time of packing, which every installation must reproduce."""

    inputs: dict[str, float]
    risks: dict[str, float]


RATE_FACTOR_LIMITS = 0.01, 100
Factor = Annotated[float, Meta(ge=RATE_FACTOR_LIMITS[0], le=RATE_FACTOR_LIMITS[1])]


class RateFactors(Struct, frozen=True):
    """How many times the course model's published rates a clinic's own are."""

    onset: Factor = 1
    progression: Factor = 1


class Pack(Struct, frozen=True, kw_only=True, dict=True):
    """Rows hold `inputs` in order, in standard units, with NaN for a blank."""

    id: Annotated[str, Meta(pattern=r"\A[a-z0-9][a-z0-9_-]{0,39}\Z")]
    """Also its file's name."""
    version: str
    card: Card
    inputs: tuple[str, ...]
    needs_one_of: tuple[str, ...]
    outcomes: dict[str, Outcome]
    reference: np.ndarray
    """Synthetic patients with the spread and the mean risk of the people that the pack is calibrated for."""
    golden: tuple[GoldenCase, ...] = ()
    rate_factors: RateFactors | UnsetType = UNSET
    own_inputs: tuple[OwnInput, ...] = ()
    """Those of `inputs` that are not built in."""
    informative_blanks: tuple[str, ...] = ()
    """The inputs for which a blank is the value `NOT_MEASURED`, in the reference population too."""

    def __post_init__(self) -> None:
        own = self._checked_own_names()
        if unknown := {*self.inputs, *self.needs_one_of} - CATALOGUE.keys() - own:
            raise ValueError(f"it takes inputs that this version does not know: {', '.join(sorted(unknown))}")
        built_in = (CATALOGUE[name] for name in self.inputs if name not in own)
        if not self.inputs or not all(isinstance(spec, Quantity | Acuity | Choice) for spec in built_in):
            raise ValueError("it needs inputs, and each must be a number or a choice")
        if len(set(self.inputs)) < len(self.inputs) or not set(self.needs_one_of) <= set(self.inputs):
            raise ValueError("it lists an input twice, or needs one that it does not take")
        if self.reference.shape[1:] != (len(self.inputs),) or not 0 < len(self.reference) <= MOST_REFERENCE_ROWS:
            raise ValueError(f"its reference population needs 1 to {MOST_REFERENCE_ROWS} rows that hold each input")
        if not 0 < len(self.outcomes) <= MOST_OUTCOMES:
            raise ValueError(f"it needs 1 to {MOST_OUTCOMES} outcomes")
        draws: dict[str | None, set[int]] = {None: {1}}
        for name, outcome in self.outcomes.items():
            outcome.check(len(self.inputs))
            if outcome.within not in draws:
                raise ValueError(f"“{name}” is within “{outcome.within}”, which is no earlier outcome")
            if outcome.and_within and (
                outcome.and_within not in draws or self.outcomes[outcome.and_within].within not in self._around(name)
            ):
                raise ValueError(f"“{name}” cannot be within both “{outcome.within}” and “{outcome.and_within}”")
            draws[name] = draws[outcome.within] | draws[outcome.and_within] | {outcome.draws}
            if len(draws[name]) > 2:
                raise ValueError(f"“{name}” and “{outcome.within}” differ in their number of refits")

    def _checked_own_names(self) -> set[str]:
        names = {own.name for own in self.own_inputs}
        if taken := names & RESERVED_NAMES:
            raise ValueError(f"it declares inputs under names that the app uses: {', '.join(sorted(taken))}")
        if len(names) < len(self.own_inputs) or not {*names, *self.informative_blanks} <= {*self.inputs}:
            raise ValueError("it declares an input twice, or describes one that it does not take")
        if len(names) > MOST_OWN_INPUTS or any(len(own.options) > MOST_OPTIONS for own in self.own_inputs):
            raise ValueError(f"it declares over {MOST_OWN_INPUTS} inputs, or one with over {MOST_OPTIONS} options")
        if names:
            labels = [*{fold(spec.label) for spec in CATALOGUE.values()}, *(fold(x.label) for x in self.own_inputs)]
            if len(set(labels)) < len(labels):
                raise ValueError("it declares an input under the label of another")
        return names

    def _around(self, name: str | None) -> list[str | None]:
        """List the outcomes that one is within, from the nearest outwards to `None`."""
        return [self.outcomes[name].within, *self._around(self.outcomes[name].within)] if name else []

    @cached_property
    def _scorers(self) -> dict[str, Scorer]:
        return {name: outcome.scorer(self.reference) for name, outcome in self.outcomes.items()}

    @cached_property
    def takes_onset(self) -> bool:
        """Whether it counts age as the age at onset."""
        members = (outcome.member for outcome in self.outcomes.values())
        joint = any(isinstance(member, Tables) and member.onset for member in members)
        return joint and {*ONSET_INPUTS} <= {*self.inputs}

    def spec(self, name: str) -> Input:
        """Return an input as this pack takes it, whether or not the catalogue has been told of it."""
        return next((own.spec for own in self.own_inputs if own.name == name), None) or CATALOGUE[name]

    def from_catalogue(self, rows: np.ndarray) -> np.ndarray:
        """Turn rows of the catalogue's numbers into its own. Another pack may have added options, which are unread.

        An own number is held near the range that was learnt from, since its limits let a slip such as 999 through.
        """
        for own in (own for own in self.own_inputs if own.name in self.card.ranges):
            rows, column = rows.copy(), self.inputs.index(own.name)
            values, (low, high) = rows[..., column], self.card.ranges[own.name]
            margin = RANGE_MARGIN * (high - low)
            rows[..., column] = np.where(values == UNREAD, UNREAD, np.clip(values, low - margin, high + margin))
        for own in (own for own in self.own_inputs if own.options):
            places = [own.number(option) for option in CATALOGUE.own.get(own.name, own).options]
            rows, column = rows.copy(), self.inputs.index(own.name)
            values = rows[..., column]
            own_places = np.take([*places, np.nan], np.where(np.isfinite(values), values, -1).astype(int))
            is_unread = np.isnan(own_places) & ~np.isnan(values) & (own.name in self.informative_blanks)
            rows[..., column] = np.where(is_unread, UNREAD, own_places)
        return rows

    def marked(self, rows: np.ndarray) -> np.ndarray:
        """Return the rows with `NOT_MEASURED` for each informative blank, and NaN for what is `UNREAD`."""
        if not self.informative_blanks:
            return rows
        rows = np.where(np.isnan(rows) & [name in self.informative_blanks for name in self.inputs], NOT_MEASURED, rows)
        return np.where(rows == UNREAD, np.nan, rows)

    def risks(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Return each outcome's risk for each row."""
        rows = self.marked(rows)
        risks = {name: np.empty(len(rows)) for name in self.outcomes}
        # Complete rows go apart, since they need no reference population.
        blank = np.isnan(rows) @ self._varies
        for alike in np.flatnonzero(blank), np.flatnonzero(~blank):
            for start in range(0, len(alike), ROWS_AT_ONCE):
                part = alike[start : start + ROWS_AT_ONCE]
                for name, filled in self._probabilities(methodcaller("filled", rows[part])).items():
                    risks[name][part] = filled.mean(axis=-1)
        return risks

    def explain(self, row: np.ndarray) -> dict[str, Estimate]:
        """Return each outcome's risk for one row, with its range and its Shapley values."""
        row = self.marked(row)
        known, blanks = list(compress(self.inputs, (~np.isnan(row)).tolist())), self.blanks(row)
        game, risks = self.game(row)
        swings = swings_of(self.tried_risks(self.tried_rows(row))) if blanks else np.empty((len(risks), 0))
        labels = {name: outcome.label for name, outcome in self.outcomes.items()}
        return estimates(labels, game.solve(risks), known, self.ranges(row), swings, blanks)

    def blanks(self, row: np.ndarray) -> list[str]:
        """Return the inputs that are averaged over for this row. A blank type of diabetes is inferred instead."""
        return list(compress(self.inputs, (np.isnan(row) & self._varies).tolist()))

    def game(self, row: np.ndarray, most_rounds: int = Additive.rounds) -> tuple[Game, np.ndarray]:
        """Return the game whose players are the row's known inputs, and each outcome's risk at its points."""
        scorers, players = self._scorers.values(), int(np.count_nonzero(~np.isnan(row)))
        # Each input doubles the work of exact values, so a pack of many outcomes turns to sampling sooner.
        exact_up_to = min(scorer.exact_up_to for scorer in scorers) - min(max(len(scorers) - 2, 0), 2)
        if players <= exact_up_to:
            return self._exact_game(row, players)
        game = SampledGame(row, self.reference, min(most_rounds, *(scorer.rounds for scorer in scorers)))
        walked = self._probabilities(methodcaller("walked", game.walks)).values()
        return game, np.array([each.ravel() for each in walked])

    def _exact_game(self, row: np.ndarray, players: int) -> tuple[ExactGame, np.ndarray]:
        game = ExactGame(players)
        # A value that every reference row shares changes no risk, so leaving it out halves the work.
        blank = np.isnan(row)
        idle = (row == self.reference[0]) & ~self._varies
        known, left_out = np.flatnonzero(~blank).tolist(), (blank | idle).tolist()
        taken = [place for place in self._joint_first if not left_out[place]]
        coalitions = self._probabilities(methodcaller("coalitions", np.where(idle, np.nan, row), taken)).values()
        risks = np.array([each @ _evenly(each.shape[1]) for each in coalitions])
        return game, risks.take(game.subsets(tuple(map(known.index, taken))), axis=1)

    def ranges(self, row: np.ndarray) -> np.ndarray:
        """Return the low and the high end of each outcome's range."""
        refitted = self._probabilities(methodcaller("refitted", row), slice(1, None))
        return np.array([_range(probabilities) for probabilities in refitted.values()])

    def tried_rows(self, row: np.ndarray) -> np.ndarray:
        """Return the row, and then for each of its `blanks` a copy with each value that it might turn out to be."""
        columns = np.flatnonzero(np.isnan(row) & self._varies)
        rows = np.full((len(columns), TRIED_VALUES, len(row)), row)
        rows[np.arange(len(columns)), :, columns] = self._tried_values[columns]
        return np.vstack([row, *rows])

    def tried_risks(self, rows: np.ndarray) -> np.ndarray:
        """Return the risks of `tried_rows`, by outcome and row, from as few reference rows as will do."""
        return np.array(list(self._thinned.risks(rows).values()))

    def up_to(self, outcome: str) -> "Pack":
        """Return the pack without the outcomes after this one, which it cannot depend on. That is quicker to ask."""
        names = list(self.outcomes)
        return replace(self, outcomes={name: self.outcomes[name] for name in names[: names.index(outcome) + 1]})

    def row(self, number: Callable[[str], float | None]) -> np.ndarray:
        """Return the row of a patient whose inputs `number` looks up."""
        row = np.array([number(name) for name in self.inputs], dtype=float)
        if self.takes_onset:
            row[self.inputs.index("age")] = age_for_onset(number)
        return row

    def golden_cases(self, patients: Iterable[Mapping[str, float]]) -> tuple[GoldenCase, ...]:
        """Return the cases to store for these fictional patients."""
        return tuple(
            GoldenCase(dict(inputs), {name: e.risk for name, e in self.explain(self.row(inputs.get)).items()})
            for inputs in patients
        )

    def reproduces_golden_cases(self) -> bool:
        with np.errstate(all="ignore"):
            again = self.golden_cases(case.inputs for case in self.golden)
        return all(
            abs(risk - case.risks[name]) < 1e-9
            for case, now in zip(self.golden, again, strict=True)
            for name, risk in now.risks.items()
        )

    def _probabilities(self, ask: Callable[[Scorer], np.ndarray], draws: slice = slice(1)) -> dict[str, np.ndarray]:
        risks: dict[str, np.ndarray] = {}
        shares: dict[str, np.ndarray] = {}
        for name, outcome in self.outcomes.items():
            own = ask(self._scorers[name])
            if name in self._second_wholes:
                shares[name] = own.copy()
            if outcome.and_within:
                own = _times(own, shares[outcome.and_within])
            risks[name] = _times(own, risks[outcome.within]) if outcome.within else own
            if outcome.calibration is not None:
                slopes, shifts = outcome.calibration[draws].T[..., None].astype(own.dtype)
                risks[name] = probability(slopes * logit(risks[name]) + shifts)
                for whole in filter(None, (outcome.within, outcome.and_within)):
                    risks[name] = np.minimum(risks[name], risks[whole])
        return risks

    @cached_property
    def _second_wholes(self) -> set[str | None]:
        return {outcome.and_within for outcome in self.outcomes.values()}

    @cached_property
    def _joint_first(self) -> list[int]:
        """The inputs' places, those of joint terms first."""
        joint = {place for scorer in self._scorers.values() for place in scorer.joint_places}
        return sorted(range(len(self.inputs)), key=lambda place: place not in joint)

    @cached_property
    def _varies(self) -> np.ndarray:
        """Which inputs differ between reference rows. A blank in another has only one value to take."""
        return np.asarray(np.ptp(self.reference, axis=0) > 0)

    @cached_property
    def _tried_values(self) -> np.ndarray:
        places = ((np.arange(TRIED_VALUES) + 0.5) * len(self.reference) / TRIED_VALUES).astype(int)
        return np.sort(self.reference, axis=0).take(places, axis=0).T

    @cached_property
    def _thinned(self) -> "Pack":
        additive = all(isinstance(outcome.member, Tables) for outcome in self.outcomes.values())
        step = 1 if additive else -(-len(self.reference) // SWING_ROWS)
        return replace(self, reference=self.reference[::step])


def swings_of(tried_risks: np.ndarray) -> np.ndarray:
    """Return how far learning each blank would move each outcome's risk, from the risks of `Pack.tried_rows`."""
    moves = np.abs(tried_risks[:, 1:] - tried_risks[:, :1])
    return np.asarray(moves.reshape(len(moves), -1, TRIED_VALUES).mean(axis=2))


def estimates(
    labels: Mapping[str, str],
    shapley: ShapleyValues,
    players: Sequence[str],
    ranges: np.ndarray,
    swings: np.ndarray,
    blanks: Sequence[str],
) -> dict[str, Estimate]:
    """Gather an estimate for each outcome of `labels`, from arrays whose first axis runs over those outcomes."""
    numbers = (array.tolist() for array in (shapley.baselines, shapley.risks, shapley.errors, ranges))
    bars = largest_first(players, shapley.values), largest_first(blanks, swings)
    return {
        name: Estimate(label, risk, min(low, risk), max(high, risk), baseline, contributions, moves, error)
        for (name, label), baseline, risk, error, (low, high), contributions, moves in zip(
            labels.items(), *numbers, *bars, strict=True
        )
    }


def largest_first(names: Sequence[str], values: np.ndarray) -> list[dict[str, float]]:
    """Return each row of `values` by name, the largest in size first."""
    orders = np.argsort(-np.abs(values), axis=1, kind="stable").tolist()
    return [{names[place]: own[place] for place in order} for own, order in zip(values.tolist(), orders, strict=True)]


def _times(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Multiply, over `own` where the product fits. A third array of all coalitions would outgrow the cache."""
    fits = own.shape == other.shape and own.dtype == other.dtype
    return np.asarray(np.multiply(own, other, out=own if fits else None))


@cache
def _evenly(rows: int) -> np.ndarray:
    return np.full(rows, 1 / rows)


def _range(probabilities: np.ndarray) -> tuple[float, float]:
    # Two single partitions take a tenth of the time of np.quantile.
    values, outside = probabilities.ravel(), round(TAIL * (probabilities.size - 1))
    return float(np.partition(values, outside)[outside]), float(np.partition(values, -1 - outside)[-1 - outside])
