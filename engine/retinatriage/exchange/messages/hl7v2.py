"""HL7 v2 result messages, one or a batch."""

import re
from collections.abc import Iterator

from hl7lw import Hl7Field, Hl7Parser, Hl7Segment  # type: ignore[import-untyped]
from hl7lw.exceptions import Hl7Exception  # type: ignore[import-untyped]

from retinatriage.errors import RefusedError
from retinatriage.exchange.messages.identity import NO_BIRTH_DATE, Register
from retinatriage.exchange.messages.stated import (
    LOINC,
    MOST_RECORDS,
    NATIONAL_IDS,
    NEVER,
    Code,
    Person,
    Result,
    Status,
    When,
    plain,
    time_of,
    when_of,
)

LONGEST_FIELD = 5_000
"""Of those that are read. An attached document may be longer."""

_SEGMENT = re.compile(r"[^\s\x1a\ufeff][^\r\n\x0b\x1c\x1a]*")
_FIFTH_CHARACTER = re.compile(r"^(MSH(.)....)(?!\2).(?=\2)")
_ONLY_WRAP = ("FHS", "BHS", "BTS", "FTS")
_STATUSES = {"F": Status.FINAL, "U": Status.FINAL, "V": Status.FINAL, "C": Status.CORRECTED, "A": Status.CORRECTED}
_STATUSES |= dict.fromkeys("DWX", Status.WITHDRAWN)
_CANCELLED = ("CA", "CR", "OC")
_LOINC_NAMES = ("LN", "LOINC", "2.16.840.1.113883.6.1", LOINC.upper())
_LOINC_FORM = re.compile(r"[0-9]{3,6}-[0-9]")
_TIME = re.compile(r"^([0-9]{8})(?=[0-9])")
_CUT = "It seems to be cut short. Export it again."


def read_hl7(text: str) -> list[Person]:
    reader = _Reader()
    for number, segment in enumerate(_segments(text, reader.parser), 1):
        try:
            reader.take(segment)
        except OverflowError:
            raise RefusedError(f"{segment.name} segment {number:,} has a field over {LONGEST_FIELD:,} long.") from None
    if not reader.any_results:
        raise RefusedError("It holds no results message (ORU). Ask the laboratory for its results feed.")
    return list(reader.with_results.values())


def _segments(text: str, parser: Hl7Parser) -> Iterator[Hl7Segment]:
    """The library knows one message; batches, MLLP frames and blank lines are taken apart here."""
    segment, unclosed, messages, end = None, 0, 0, 0
    for number, found in enumerate(_SEGMENT.finditer(text), 1):
        line, end = found[0], found.end()
        if number > MOST_RECORDS:
            raise RefusedError(f"It has more than {MOST_RECORDS:,} segments. Split it.")
        if line.startswith(_ONLY_WRAP):
            counted = re.match(r"BTS.([0-9]{1,9})", line)
            if counted and int(counted[1]) != messages:
                raise RefusedError(f"A batch counts {counted[1]} messages, but holds {messages}. Export it again.")
            segment, messages, unclosed = None, 0, unclosed + (1 if line[1] == "H" else -1)
            continue
        if line.startswith("MSH"):
            # From v2.7 there may be a fifth encoding character, which parts nothing and which the library refuses.
            line, messages = _FIFTH_CHARACTER.sub(r"\1", line), messages + 1
        try:
            segment = parser.parse_segment(line + parser.field_separator * (len(line) == 3))
        except (Hl7Exception, ValueError):
            line_number = len(text[:end].splitlines())
            raise RefusedError(f"Line {line_number:,} is not an HL7 segment. Export the file again.") from None
        yield segment
    if unclosed > 0:
        raise RefusedError(f"A batch has no trailer. {_CUT}")
    if segment and end == len(text) and not _may_end_a_file(segment):
        raise RefusedError(f"It ends within a {segment.name} segment. {_CUT}")


def _may_end_a_file(segment: Hl7Segment) -> bool:
    """Editors drop the last line end, so its absence alone shows nothing."""
    if segment.name == "OBX":
        return bool(segment[11]) and (len(segment.fields) != 14 or len(segment[14]) in (0, 8, 12, 14, 17, 19))
    return segment.name not in ("MSH", "PID", "ORC", "OBR")


class _Reader:
    def __init__(self) -> None:
        self.parser = Hl7Parser()
        self.any_results = False
        self.with_results: dict[int, Person] = {}
        self._register = Register()
        self._parsed: dict[tuple[str, str], list[list[str]]] = {}
        self._unfinished: dict[tuple[object, ...], Result] = {}
        self._person, self._is_result, self._sender, self._grammar = Person(), False, "", ""
        self._sent = self._issued = NEVER
        self._order = self._status = self._called_off = ""
        self._collected: When | None = None

    def take(self, segment: Hl7Segment) -> None:
        if segment.name == "MSH":
            self._grammar = segment[1] + segment[2]
            self._is_result = self._part(segment[9]) in ("ORU", "OUL")
            self.any_results |= self._is_result
            self._sender = self._part(segment[4]) or self._part(segment[3])
            self._sent = NEVER  # So that this header does not take the last one's zone.
            self._sent = time_of(self._when(segment[7]))
            self._begin(Person())
        elif segment.name == "PID":
            self._begin(self._identify(segment))
            if self._is_result:
                self.with_results[id(self._person)] = self._person
        elif segment.name == "ORC" and self._is_result:
            if self._part(segment[1]) in _CANCELLED or self._part(segment[5]) in _CANCELLED:
                self._called_off = self._part(segment[3]) or self._part(segment[2])
        elif segment.name == "OBR" and self._is_result:
            number = self._part(segment[3]) or self._part(segment[2])
            self._order = number and f"{self._sender} {number} {self._part(segment[4])}"
            self._collected, self._status = self._when(segment[7]), self._part(segment[25]).upper()
            self._issued = time_of(self._when(segment[22])) if segment[22] else self._sent
            if number and (self._status == "X" or number == self._called_off):
                self._person.cancelled.add(self._order)
            self._called_off = ""
        elif segment.name == "OBX" and self._is_result and len(segment[5]) <= LONGEST_FIELD:
            self._person.results.append(self._result(segment))
            self.with_results[id(self._person)] = self._person

    def _begin(self, person: Person) -> None:
        self._person, self._order, self._status, self._collected, self._issued = person, "", "", None, self._sent
        self._called_off = ""

    def _identify(self, pid: Hl7Segment) -> Person:
        listed = [one for one in self._parts(pid[3]) + self._parts(pid[2]) if one[0] and one[4] not in NATIONAL_IDS]
        listed.sort(key=lambda one: one[4] not in ("MR", "MRN"))
        family, given, *_ = self._parts(pid[5])[0]
        mention = Person([one[0] for one in listed], plain(f"{given} {family}"), self._when(pid[7]))
        mention.sex = {"F": "female", "M": "male"}.get(self._part(pid[8]).upper(), "")
        mention.deceased = True if self._when(pid[29]) else {"Y": True, "N": False}.get(self._part(pid[30]).upper()[:1])
        if not mention.born and self._part(pid[7]):
            mention.problems.append(NO_BIRTH_DATE)
        return self._register.admit(listed and (listed[0][0], listed[0][3] or self._sender), mention)

    def _result(self, obx: Hl7Segment) -> Result:
        test, unit = self._parts(obx[3])[0], self._parts(obx[6])[0]
        if unit[1].isdigit():  # kg/m^2, whose sender did not escape the caret.
            unit = [f"{unit[0]}^{unit[1]}"]
        codes = tuple(self._code(*test[start : start + 3]) for start in (0, 3) if test[start] or test[start + 1])
        said = self._value(obx)
        flag = self._part(obx[11]).upper() or self._status
        result = Result(
            codes,
            said,
            tuple(dict.fromkeys(filter(None, unit[:2]))),
            _STATUSES.get(flag, Status.PENDING),
            self._when(obx[14]) or self._collected,
            self._issued,
            self._order,
        )
        if self._status == "C" and result.status is Status.FINAL:
            result = result._replace(status=Status.CORRECTED)
        # U makes a preliminary result final without sending it again.
        if result.status is Status.PENDING:
            self._unfinished[id(self._person), self._order, codes] = result
        elif flag == "U" and not said and (earlier := self._unfinished.get((id(self._person), self._order, codes))):
            return earlier._replace(status=Status.FINAL, issued=self._issued)
        return result

    def _value(self, obx: Hl7Segment) -> str:
        value = self._parts(obx[5])
        if obx[2] in ("CE", "CWE"):
            return value[0][1] or value[0][0]
        # Only a structured number's components make one value: in any other, 5^5 must not become 55.
        said = " ".join(("" if obx[2] == "SN" else " ").join(filter(None, parts)) for parts in value)
        # These two flags say that the true value is off the instrument's scale.
        return obx[8] + said if obx[8] in ("<", ">") and said[:1].isdigit() else said

    def _code(self, code: str, text: str, system: str) -> Code:
        """Two laboratories may give one local code to different tests, so its system names the sender."""
        if system.upper() in _LOINC_NAMES or (not system and _LOINC_FORM.fullmatch(code)):
            return Code(LOINC, code, text)
        return Code(f"{self._sender}/{system}", code or text, text)

    def _when(self, field: str) -> When | None:
        return when_of(_TIME.sub(r"\1T", self._part(field)), self._sent.tzinfo) if field else None

    def _part(self, field: str) -> str:
        return field if field.isalnum() and len(field) < 30 else self._parts(field)[0][0]

    def _parts(self, field: str) -> list[list[str]]:
        """Six components of each repetition. A feed repeats most of its fields, so each is parsed once."""
        if (parts := self._parsed.get((self._grammar, field))) is None:
            if len(field) > LONGEST_FIELD:
                raise OverflowError
            parts = self._parsed[self._grammar, field] = [
                ([self._unescaped(part[1]) for part in repetition.components[:6]] + [""] * 5)[:6]
                for repetition in Hl7Field(self.parser, field).repetitions
            ]
        return parts

    def _unescaped(self, text: str) -> str:
        if (mark := self.parser.escape_character) in text:
            meanings = dict(zip("FSRET", self._grammar, strict=False))
            text = "".join(meanings.get(bit, "") if place % 2 else bit for place, bit in enumerate(text.split(mark)))
        return "" if text == '""' else plain(text)
