"""FHIR R4 JSON: a bundle, a single resource, or one resource a line."""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

import msgspec
from msgspec import Raw
from msgspec.json import Decoder

from retinatriage.errors import RefusedError
from retinatriage.exchange.messages import fhir_shapes as shapes
from retinatriage.exchange.messages.diagnoses import take_condition, take_prescription
from retinatriage.exchange.messages.stated import (
    LOINC,
    MOST_RECORDS,
    NATIONAL_IDS,
    Code,
    Person,
    Result,
    Status,
    plain,
    time_of,
    when_of,
)

DEEPEST = 8
"""Resources within resources."""

_SHAPES: dict[str, type[shapes.Resource]] = {
    "Bundle": shapes.Bundle,
    "Patient": shapes.Patient,
    "Observation": shapes.Observation,
    "DiagnosticReport": shapes.Report,
    "Condition": shapes.Condition,
    "Medication": shapes.Medication,
    "MedicationRequest": shapes.Prescription,
    "MedicationStatement": shapes.Prescription,
}
_STATUSES = {"final": Status.FINAL} | dict.fromkeys(("amended", "corrected"), Status.CORRECTED)
_STATUSES |= dict.fromkeys(("cancelled", "entered-in-error"), Status.WITHDRAWN)
_TYPE_NAME = re.compile(r"(?:[A-Z][a-z]+)++")
_LOINC_NAMES = (LOINC, "https://loinc.org", "urn:oid:2.16.840.1.113883.6.1")
_NOT_PATIENTS = ("Group", "Device", "Location")
_DIPSTICK = {
    **dict.fromkeys(("167273002", "260385009", "LA6577-6"), "negative"),
    **dict.fromkeys(("167274008", "260405006"), "trace"),
    **dict.fromkeys(("167275009", "260347006"), "1+"),
    **dict.fromkeys(("167276005", "260348001"), "2+"),
    **dict.fromkeys(("167277001", "260349009"), "3+"),
    **dict.fromkeys(("167278006", "260350009"), "4+"),
}


class _Found(NamedTuple):
    resource: shapes.Resource
    raw: Raw
    url: str
    address: str
    """Patient/1, or for a contained resource its family's number and #1."""
    bundle: int
    family: int
    """Shared by a resource and those contained in it."""


def read_fhir(text: str) -> list[Person]:
    try:
        values = msgspec.json.decode(text, type=list[Raw]) if text[0] == "[" else Decoder(Raw).decode_lines(text)
        file = _File()
        file.gather((shapes.Entry(resource=value) for value in values), 0)
        return file.people()
    except msgspec.ValidationError as error:
        raise RefusedError(f"It is not valid FHIR R4: {plain(str(error))}.") from None
    except msgspec.DecodeError as error:
        raise RefusedError(f"It is damaged or cut short: {error}. Export it again.") from None
    except RecursionError:
        raise RefusedError("Its JSON is nested far more deeply than FHIR ever is. Export it again.") from None


class _File:
    def __init__(self) -> None:
        self._count = 0
        self._found: list[_Found] = []
        self._by_address: dict[tuple[int | None, str], _Found | None] = {}
        """By bundle, and for the whole file. `None` where an address fits two patients, or two other resources."""
        self._people: dict[object, Person] = {}
        self._by_identifier: dict[tuple[str, str], Person] = {}
        self._is_a_page = False

    def gather(self, entries: Iterable[shapes.Entry], depth: int, bundle: int = 0, family: int = 0) -> None:
        for entry in entries:
            self._count += 1
            if self._count > MOST_RECORDS:
                raise RefusedError(f"It has more than {MOST_RECORDS:,} resources. Split it.")
            if depth > DEEPEST:
                raise RefusedError(f"Its resources are nested more than {DEEPEST} deep. Export them in one bundle.")
            kind = msgspec.json.decode(entry.resource, type=shapes.Kind).resource_type if entry.resource else ""
            if kind not in _SHAPES:
                if kind and not _TYPE_NAME.fullmatch(kind):
                    raise RefusedError(f"It is not valid FHIR R4: “{plain(kind)}” is no resource type.")
                continue
            resource = msgspec.json.decode(entry.resource, type=_SHAPES[kind])
            address = f"{family}#{resource.id}" if family else resource.id and f"{kind}/{resource.id}"
            found = _Found(resource, entry.resource, entry.full_url, address, bundle, family or self._count)
            self._found.append(found)
            self.gather((shapes.Entry(resource=raw) for raw in resource.contained), depth + 1, bundle, found.family)
            if isinstance(resource, shapes.Bundle):
                self._is_a_page |= any(link.relation == "next" for link in resource.link)
                self.gather(resource.entry, depth + 1, self._count)

    def people(self) -> list[Person]:
        self._index()
        reports: dict[int, tuple[shapes.Report, _Found]] = {}
        for found in self._found:
            if isinstance(report := found.resource, shapes.Report):
                results = filter(None, (self._follow(result, found) for result in report.result))
                reports |= {id(result): (report, found) for result in results}
        for found in self._found:
            resource = found.resource
            if isinstance(resource, shapes.Observation):
                report, home = reports.get(id(found), (shapes.Report(), found))
                own = resource.subject != shapes.Reference()
                if person := self._subject(resource.subject, found) if own else self._subject(report.subject, home):
                    person.results += _results(resource, found, report)
            elif isinstance(resource, shapes.Condition) and (person := self._subject(resource.subject, found)):
                take_condition(person, resource)
            elif isinstance(resource, shapes.Prescription) and (person := self._subject(resource.subject, found)):
                take_prescription(person, resource, self._drug(resource, found))
        people = list({id(person): person for person in self._people.values()}.values())
        if (unnamed := self._people.get(None)) and len(people) == 2 and not (unnamed.facts or unnamed.onsets):
            people = [person for person in people if person is not unnamed]
            people[0].results += unnamed.results
            people[0].problems.append("Some results name no patient. They were taken as this one's, the file's only.")
        for person in people if self._is_a_page else ():
            person.problems.append("The file is one page of a longer search, so newer results may be missing.")
        return people

    def _index(self) -> None:
        for found in sorted(self._found, key=lambda each: time_of(when_of(each.resource.meta.last_updated))):
            if isinstance(found.resource, shapes.Patient):
                self._admit(found.resource, found)
            person = self._people.get(id(found))
            for key in product((found.bundle, None), filter(None, (found.url, found.address))):
                other = self._by_address.get(key, found)
                same = other is found or (person and self._people.get(id(other)) is person)
                self._by_address[key] = found if same else None

    def _admit(self, patient: shapes.Patient, found: _Found) -> None:
        usable = [one for one in patient.identifier if one.value.strip() and one.use != "old" and not _national(one)]
        usable.sort(key=lambda one: ("MR" not in one.type.codes, one.use not in ("usual", "official")))
        name = min(patient.name, key=lambda n: (n.use != "official", n.use in ("old", "maiden")), default=shapes.Name())
        born = when_of(patient.birth_date)
        # Each bundle of a file may bring its own copy of one patient.
        number = (usable[0].system, usable[0].value) if usable else (found.url or patient.id or found.family, name)
        person = self._people[id(found)] = self._people.setdefault((number, born), Person())
        person.ids = [plain(one.value) for one in usable] or ([plain(patient.id)] if patient.id else [])
        person.name = plain(" ".join(filter(None, (*name.given[:1], name.family))) or name.text)
        person.born, person.sex = born, patient.gender if patient.gender in ("female", "male") else ""
        person.deceased = patient.deceased_boolean or bool(patient.deceased_date_time)
        self._by_identifier |= {(one.system, one.value): person for one in usable}
        if patient.birth_date and not born:
            person.problems.append("The birth date is not a date, and was left out.")

    def _follow(self, link: shapes.Reference, home: _Found) -> _Found | None:
        """Within the resource's own bundle first: each of a file's bundles may have a Patient/1."""
        address = link.reference.partition("/_history/")[0]
        if address.startswith("#"):
            address = f"{home.family}{address}"
        short = "/".join(address.split("/")[-2:])
        for bundle in (home.bundle, None):
            for each in (f"{home.url.rsplit('/', 2)[0]}/{address}", address, short):
                if found := self._by_address.get((bundle, each)):
                    on_another_server = each == short != address and found.url.startswith("http")
                    return None if on_another_server else found
        return None

    def _subject(self, link: shapes.Reference, home: _Found) -> Person | None:
        if found := self._follow(link, home):
            return self._people.get(id(found))
        number = (link.identifier.system, link.identifier.value)
        *_, kind, address = ["", *link.reference.partition("/_history/")[0].split("/")]
        if number in self._by_identifier or kind in _NOT_PATIENTS:
            return self._by_identifier.get(number)
        known_as = plain(("" if _national(link.identifier) else number[1]) or address.removeprefix("urn:uuid:"))
        key = link.reference.partition("/_history/")[0] or (number if number[1] else link.display) or None
        return self._people.setdefault(key, Person([known_as] if known_as else [], plain(link.display)))

    def _drug(self, prescription: shapes.Prescription, home: _Found) -> shapes.Concept:
        link = prescription.medication_reference
        if (found := self._follow(link, home)) and isinstance(found.resource, shapes.Medication):
            return found.resource.code
        return shapes.Concept(text=link.display) if link.display else prescription.medication_codeable_concept


def _national(identifier: shapes.Identifier) -> bool:
    return identifier.system.endswith("us-ssn") or not NATIONAL_IDS.isdisjoint(identifier.type.codes)


def _results(observation: shapes.Observation, found: _Found, report: shapes.Report) -> Iterator[Result]:
    status = _STATUSES.get(observation.status, Status.PENDING)
    if _STATUSES.get(report.status) is Status.WITHDRAWN:
        status = Status.WITHDRAWN
    when = when_of(observation.effective or report.effective)
    issued = time_of(when_of(observation.meta.last_updated or observation.issued or report.issued))
    numbers = (f"{one.system} {one.value}" for one in observation.identifier if one.value)
    order = next(numbers, observation.id and f"{found.url} {observation.id}")
    for part in (msgspec.json.decode(found.raw, type=shapes.Component), *observation.component):
        codes = tuple(
            Code(LOINC if c.system in _LOINC_NAMES else plain(c.system), plain(c.code), c.display or part.code.text)
            for c in part.code.coding
            if c.code
        )
        amount = part.value_quantity
        if amount.value is not None:
            value = f"{amount.comparator}{amount.value}"
        elif part.value_integer is not None:
            value = str(part.value_integer)
        else:
            answer = part.value_codeable_concept
            value = part.value_string or part.value_date_time or next(iter(answer.words), "")
            value = next((_DIPSTICK[code] for code in answer.codes if code in _DIPSTICK), value)
        units = tuple(dict.fromkeys(plain(unit) for unit in (amount.code, amount.unit) if unit))
        codes = codes or (Code("", plain(part.code.text), part.code.text),)
        yield Result(codes, plain(value), units, status, when, issued, order)
