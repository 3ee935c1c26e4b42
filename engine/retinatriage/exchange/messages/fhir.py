"""FHIR R4 JSON: a bundle, a single resource, or one resource a line."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import product
from typing import NamedTuple
from urllib.parse import parse_qs

import msgspec
from msgspec import Raw
from msgspec.json import Decoder

from retinatriage.errors import RefusedError
from retinatriage.exchange.messages import fhir_shapes as shapes
from retinatriage.exchange.messages.diagnoses import take_condition, take_prescription
from retinatriage.exchange.messages.identity import NO_BIRTH_DATE, Register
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
        self._by_identifier: dict[tuple[str, str], Person | None] = {}
        self._register = Register()
        self._remarks: set[str] = set()
        """Problems of the whole file."""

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
                if any(link.relation == "next" for link in resource.link):
                    self._remarks.add("The file is one page of a longer search, so newer results may be missing.")
                self.gather(resource.entry, depth + 1, self._count)

    def people(self) -> list[Person]:
        self._found = _current(self._found)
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
                person = self._subject(resource.subject, found) if own else self._subject(report.subject, home)
                # A focus is what was measured in the patient's stead, such as a fetus or a donor.
                if person and all(focus == resource.subject for focus in resource.focus):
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
        for person in people:
            person.problems += sorted(self._remarks)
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
        called = plain(" ".join(filter(None, (*name.given[:1], name.family))) or name.text)
        # A contained resource's id means nothing outside its container.
        own_id = "" if "#" in found.address else plain(patient.id)
        mention = Person(
            [plain(one.value) for one in usable] or [own_id] * bool(own_id), called, when_of(patient.birth_date)
        )
        mention.sex = patient.gender if patient.gender in ("female", "male") else ""
        mention.deceased = bool(patient.deceased_date_time) or patient.deceased_boolean
        if patient.birth_date and not mention.born:
            mention.problems.append(NO_BIRTH_DATE)
        # Each bundle of a file may bring its own copy of one patient.
        numbers = [(one.system, one.value) for one in usable]
        number = numbers[0] if numbers else found.url or (own_id and (own_id, called, mention.born))
        person = self._people[id(found)] = self._register.admit(number, mention)
        for each in numbers:
            self._by_identifier[each] = person if self._by_identifier.get(each, person) is person else None

    def _follow(self, link: shapes.Reference, home: _Found) -> _Found | None:
        """Within the resource's own bundle first: each of a file's bundles may have a Patient/1."""
        address = _address(link, home)
        for key in product((home.bundle, None), (address, _short(address))):
            if found := self._by_address.get(key):
                servers = {_server(url) for url in (address, found.url)} - {""}
                return found if len(servers) < 2 else None
        return None

    def _subject(self, link: shapes.Reference, home: _Found) -> Person | None:
        if found := self._follow(link, home):
            return self._people.get(id(found))
        address, identifier = _address(link, home), _identifier(link)
        number = (identifier.system, identifier.value)
        *_, kind, own_id = ["", *address.split("/")]
        if (person := self._by_identifier.get(number)) or kind in _NOT_PATIENTS:
            return person
        if number in self._by_identifier or not self._by_address.get((None, _short(address)), True):
            self._remarks.add("Some entries could be either of two patients', and were left out.")
            return None
        own_id = "" if re.search("[#?]", address) else own_id.removeprefix("urn:uuid:")
        known_as = plain(("" if _national(identifier) else identifier.value) or own_id)
        key = address or (number if identifier.value else link.display) or None
        return self._people.setdefault(key, Person([known_as] if known_as else [], plain(link.display)))

    def _drug(self, prescription: shapes.Prescription, home: _Found) -> shapes.Concept:
        link = prescription.medication_reference
        if (found := self._follow(link, home)) and isinstance(found.resource, shapes.Medication):
            return found.resource.code
        return shapes.Concept(text=link.display) if link.display else prescription.medication_codeable_concept


def _address(link: shapes.Reference, home: _Found) -> str:
    """A relative link is to the server that the resource itself came from."""
    address = link.reference.partition("/_history/")[0]
    if address.startswith("#"):
        return f"{home.family}{address}"
    return f"{server}/{address}" if (server := _server(home.url)) and address.count("/") == 1 else address


def _short(address: str) -> str:
    return "/".join(address.split("/")[-2:])


def _server(url: str) -> str:
    return url.rsplit("/", 2)[0] if url.startswith("http") else ""


def _identifier(link: shapes.Reference) -> shapes.Identifier:
    """A transaction may link by a search: Patient?identifier=system|value."""
    if searched := parse_qs(link.reference.partition("?")[2]).get("identifier"):
        system, _, value = searched[0].rpartition("|")
        return shapes.Identifier(system, value)
    return link.identifier


def _current(found: list[_Found]) -> list[_Found]:
    """Of a resource's versions, the last: it may be refuted, stopped or another patient's by now."""
    versions: dict[object, list[tuple[datetime, int]]] = defaultdict(list)
    for each in found:
        updated = when_of(each.resource.meta.last_updated)
        if updated and "/" in each.address and not isinstance(each.resource, shapes.Patient):
            versions[_server(each.url) or (each.bundle, each.url), each.address].append((updated.time, each.family))
    replaced = set()
    for dated in versions.values():
        last, _ = max(dated)
        replaced |= {family for time, family in dated if time < last}
    return [each for each in found if each.family not in replaced]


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
        elif part.value_range or part.value_ratio:
            value = "a range" if part.value_range else "a ratio"
        else:
            answer = part.value_codeable_concept
            value = part.value_string or part.value_date_time or next(iter(answer.words), "")
            value = next((_DIPSTICK[code] for code in answer.codes if code in _DIPSTICK), value)
        units = tuple(dict.fromkeys(plain(unit) for unit in (amount.code, amount.unit) if unit))
        codes = codes or (Code("", plain(part.code.text), part.code.text),)
        yield Result(codes, plain(value), units, status, when, issued, order)
