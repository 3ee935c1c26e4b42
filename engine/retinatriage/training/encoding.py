"""A column for each category and for each informative blank, and the way back to a member of the inputs themselves."""

from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from retinatriage.models.encoded import NOT_MEASURED, Encoding
from retinatriage.models.estimate import NO_VALUE
from retinatriage.models.members import Encoded, Member
from retinatriage.models.pack import Outcome
from retinatriage.models.tables import LookupTable, Tables
from retinatriage.training.cohort import Cohort

FEWEST_BLANKS = 20
"""Fewer blanks say nothing that can be learnt, so they stay unknown."""


@dataclass(frozen=True)
class Features:
    """The columns that learners see. Without categories or informative blanks, they are the inputs."""

    inputs: tuple[str, ...]
    names: tuple[str, ...]
    """An input's name, or for an indicator “name=answer”."""
    informative_blanks: tuple[str, ...]
    encoding: Encoding

    @classmethod
    def of(cls, cohort: Cohort) -> "Features":
        """Learn them from training rows. No outcome is looked at."""
        categories = {own.name: own.options for own in cohort.own_inputs if len(own.options) > 2 and not own.ordered}
        features: list[tuple[str, int, bool, float]] = []
        informative = []
        for place, (name, values) in enumerate(zip(cohort.inputs, cohort.rows.T, strict=True)):
            known = values[~np.isnan(values)]
            if name in categories:
                features += [(f"{name}={option}", place, True, at) for at, option in enumerate(categories[name])]
            else:
                features.append((name, place, False, float(np.median(known)) if len(known) else 0))
            if cohort.informative_blanks and len(values) - len(known) >= FEWEST_BLANKS:
                features.append((f"{name}={NO_VALUE}", place, True, NOT_MEASURED))
                informative.append(name)
        names, sources, indicators, looked_for = zip(*features, strict=True)
        encoding = Encoding(np.array(sources), np.array(indicators, np.int8), np.array(looked_for, float))
        return cls(cohort.inputs, names, tuple(informative), encoding)

    def marked(self, rows: np.ndarray) -> np.ndarray:
        """Return the rows with `NOT_MEASURED` for each informative blank."""
        return np.where(np.isnan(rows) & np.isin(self.inputs, self.informative_blanks), NOT_MEASURED, rows)

    def encode(self, cohort: Cohort, impute: bool = True) -> Cohort:
        """Return the same people by their features. Without `impute`, a blank stays one beside its indicator."""
        if self.names == self.inputs:
            return cohort
        rows = self.encoding.features(self.marked(cohort.rows))
        if not impute:
            rows[np.isnan(cohort.rows[:, self.encoding.sources]) & (self.encoding.indicators == 0)] = np.nan
        return replace(cohort, inputs=self.names, rows=rows, informative_blanks=False)

    def decode(self, outcome: Outcome) -> Outcome:
        """Turn an outcome that was fitted on the features into one of the inputs. An additive one stays additive."""
        member = outcome.member
        if self.names == self.inputs:
            return outcome
        if isinstance(member, Tables) and not any(table.curves for table in member.tables):
            refits = outcome.refits and self._folded(outcome.refits)
            return structs.replace(outcome, member=self._folded(member), refits=refits)
        assert not isinstance(member, Encoded)
        return structs.replace(outcome, member=Encoded(self.encoding, member))

    def _folded(self, member: Tables) -> Tables:
        return Tables(member.intercept, tuple(self._table(member, place) for place in range(len(self.inputs))))

    def _table(self, member: Tables, place: int) -> LookupTable:
        """Add up the tables of one input's features."""
        first, *others = own = np.flatnonzero(self.encoding.sources == place).tolist()
        is_informative = self.inputs[place] in self.informative_blanks

        def summed(values: np.ndarray, features: list[int]) -> np.ndarray:
            rows = np.zeros((len(values), len(self.inputs)))
            rows[:, place] = values
            return np.asarray(member.terms(self.encoding.features(rows))[..., features].sum(axis=-1))

        if self.encoding.indicators[first]:
            options = np.arange(len(own) - is_informative)
            levels = summed(options, own)
            table = LookupTable(options[1:] - 0.5, levels, np.zeros_like(levels), log=False)
        else:
            table = member.tables[first]
            table = structs.replace(table, levels=table.levels + summed(np.zeros(1), others))
        if not is_informative:
            return table
        level = summed(np.array([NOT_MEASURED]), own)
        levels, slopes = np.append(table.levels, level, -1), np.append(table.slopes, np.zeros_like(level), -1)
        return LookupTable(np.append(table.cuts, NOT_MEASURED / 2), levels, slopes, table.log)


def without_encoding(member: Member) -> Member:
    return member.member if isinstance(member, Encoded) else member


def input_of(feature: str) -> str:
    return feature.partition("=")[0]
