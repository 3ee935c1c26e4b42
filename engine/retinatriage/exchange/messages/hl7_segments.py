"""From the text of an HL7 v2 file to its segments. The library knows one message, so batches are taken apart here.

`hl7lw` has one author and few releases, but `hl7` took about 50 times as long on a feed of 1,013 messages, and `hl7apy`
500 times. It only splits segments and fields, here and in `hl7_fields`.
"""

import re
from collections.abc import Iterator

from hl7lw import Hl7Parser, Hl7Segment  # type: ignore[import-untyped]
from hl7lw.exceptions import Hl7Exception  # type: ignore[import-untyped]

from retinatriage.errors import RefusedError
from retinatriage.exchange.messages.statements import MOST_RECORDS
from retinatriage.words import counted

_LINE = re.compile(r"[^\s\x1a\ufeff][^\r\n\x0b\x1c\x1a]*")
_SEGMENT_NAME = re.compile(r"[A-Z][A-Z0-9]{2}")
_ENVELOPES = ("FHS", "BHS", "BTS", "FTS")
TEXT_TYPES = ("TX", "FT", "ST")
_WHOLE_TIME = re.compile(r"|[0-9]{8}([0-9]{4}([0-9]{2}(\.[0-9]+)?)?)?([-+][0-9]{4})?")
_CUT = "It seems to be cut short. Export it again."


def segments_in(text: str, parser: Hl7Parser) -> Iterator[Hl7Segment]:
    """Yield the segments of every message, and refuse a file that is cut short."""
    segment, unclosed, messages, end = None, 0, 0, 0
    for line, end in _lines(text):
        if line.startswith(_ENVELOPES):
            trailer = re.match(r"BTS.([0-9]{1,9})", line)
            if trailer and int(trailer[1]) != messages:
                raise RefusedError(
                    f"A batch counts {counted(int(trailer[1]), 'message')}, but holds {messages}. Export it again."
                )
            segment, messages = None, 0
            unclosed += 1 if line[1] == "H" else -1
            continue
        if line.startswith("MSH"):
            messages += 1
        try:
            segment = parser.parse_segment(_as_the_library_expects(line, parser))
        except (Hl7Exception, ValueError):
            line_number = len(text[:end].splitlines())
            raise RefusedError(f"Line {line_number:,} is not an HL7 segment. Export the file again.") from None
        yield segment
    if unclosed > 0:
        raise RefusedError(f"A batch has no trailer. {_CUT}")
    if segment and end == len(text) and not _may_end_a_file(segment):
        raise RefusedError(f"It ends within its last {segment.name} segment. {_CUT}")


def _lines(text: str) -> Iterator[tuple[str, int]]:
    """Yield each segment's text and where it ends. A line break within free text becomes a space."""
    parts: list[str] = []
    end, separator = 0, text[3:4]
    for number, found in enumerate(_LINE.finditer(text), 1):
        if number > MOST_RECORDS:
            raise RefusedError(f"It has more than {MOST_RECORDS:,} segments. Split it.")
        line = found[0]
        if line.startswith("MSH") and not line[3:4].isalnum() and line[3:4].strip():
            separator = line[3]
        starts_segment = line[3:4] == separator and _SEGMENT_NAME.match(line)
        if parts and (starts_segment or line in _ENVELOPES or not _continues(parts[0], line, separator)):
            yield " ".join(parts), end
            parts = []
        parts.append(line)
        end = found.end()
    if parts:
        yield " ".join(parts), end


def _continues(segment: str, line: str, separator: str) -> bool:
    """Tell whether a line that opens no segment goes on with the one before, and is no damaged segment itself."""
    mark = re.escape(separator)
    if not separator or re.match(rf"\w{{0,4}}{mark}(?:[0-9]+{mark}|{mark}[A-Z]{{2,3}}{mark}|\^)", line):
        return False
    name, _, kind, *_ = [*segment[:40].split(separator), "", ""]
    if name == "OBX":
        return kind in TEXT_TYPES
    return line.count(separator) <= 2 if name == "NTE" else name != "MSH" and name not in _ENVELOPES


def _as_the_library_expects(line: str, parser: Hl7Parser) -> str:
    """Give an empty segment its separator, and a header exactly four encoding characters."""
    if len(line) == 3:
        return f"{line}{parser.field_separator}"
    if not line.startswith("MSH"):
        return line
    separator = line[3]
    stated, _, rest = line[4:].partition(separator)
    characters = "".join(dict.fromkeys(stated))
    if characters[2:] == "&":
        characters = f"{characters[:2]}\\&"  # The backslash was lost on the way.
    # From v2.7 there may be a fifth, which parts nothing.
    characters = characters[:4] + "^~\\&"[len(characters) :]
    return f"MSH{separator}{characters}{separator}{rest}" if rest else line


def _may_end_a_file(segment: Hl7Segment) -> bool:
    """Editors drop the last line end, so its absence alone shows nothing."""
    if segment.name == "OBX" and not segment[11]:
        return False
    if len(segment.fields) == {"OBX": 14, "SPM": 17}.get(segment.name):
        return bool(_WHOLE_TIME.fullmatch(segment.fields[-1].rpartition("^")[2]))
    if segment.name == "DG1":
        return len(segment.fields) > 3 or "^" in segment[3]
    return segment.name not in ("MSH", "PID", "ORC", "OBR")
