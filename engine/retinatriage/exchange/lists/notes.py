"""Free text and diagnosis codes that speak of the eyes, a referral, a pregnancy, an exclusion or a death."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from retinatriage.exchange.lists import exclusions, referrals
from retinatriage.exchange.lists.coded import Coded, combine
from retinatriage.exchange.lists.columns import Column, RawColumn
from retinatriage.exchange.lists.deaths import death_in
from retinatriage.exchange.lists.findings import tells_of_absence
from retinatriage.exchange.lists.headers import Meaning, header_words, recognise
from retinatriage.exchange.lists.values import read_status
from retinatriage.exchange.messages.code_lists import groups_for
from retinatriage.exchange.messages.statements import Code
from retinatriage.inputs import symptoms_in_notes
from retinatriage.inputs.catalogue import GRADES_WITH_RETINOPATHY
from retinatriage.inputs.cells import BLANK, YES, Cell, yes_or_no
from retinatriage.inputs.grades import NO_EXAM, PRESENT, EyeFinding, read_finding, worse_finding
from retinatriage.inputs.mentions import CLAUSE_BREAK, affirmed
from retinatriage.inputs.symptoms_in_notes import symptoms_in
from retinatriage.inputs.text import LONGEST_TEXT
from retinatriage.inputs.vocabulary import answer_words

_GRADED_DISEASE = re.compile(
    r"\b(?:362 0[1-7]|h36 ?0|n?pdr|bdr|dm[eo]|csm[eo]|mtmdr|maculopathy|macular o?edema|r[0-4][ashl]? ?m[012]\w*"
    r"|(?:proliferative|moderate|severe) (?:diabetic )?retinopathy|e(?:0[89]|1[013]) ?3[1-5][0-9x]*"
    r"|neovasculari[sz]ation|new vessels|vitreous ha?em\w*|vitrectomy|retinal detachment|panretinal"
    r"|(?:nv[de]|prp) o[dsu]|prp (?:laser|[0-9]{4})|anti ?vegf|eylea|aflibercept|lucentis|ranibizumab"
    r"|prolif\w* (?:diab\w* )?r(?:tn|et)\w*|r3[as]|rdn?p"
    r"|urgent\w* (?:\w+ ){0,2}(?:ophthalm\w*|hes|eye|retina))\b"
)
_DIAGNOSIS_CODE = re.compile(
    r"\b(?:(?P<icd9>362\.?0[1-7])|(?P<icd10>H36\.?0\w*)|(?P<snomed>[0-9]{7,18})|(?P<read>(?:F420|2BB|Xa)\w{0,3}))\b"
)
_OF_DIAGNOSES = re.compile(
    r"(?:diagnos|dx|icd|snomed|sct|concept|problem|condition|compli|komplik|comorb)\w*|codes?|ci[emd][0-9]*"
)
_DR = re.compile(r"\b(?:DR|RD)\b(?= ?(?:[,;|/+]|$))")
_ONLY_A_TOPIC = re.compile(
    r"\b(?:screen\w*|exam\w*|check\w*|clinic|leaflet|education|advice|advised|recall|risk|family|mother|father|due"
    r"|hypertensive|prematurity|no|not|without|nil|denies)\b"
)
_EQUIPMENT = re.compile(r"\bDME(?=: (?!yes|present|positive|o[dsu]\b)| (?:order|suppl|compan|vendor))", re.IGNORECASE)
"""DME is durable medical equipment too."""
_PREGNANT = re.compile(
    r"(?:patient |pt |is |currently |now |[0-9]+ (?:weeks|wks|40) )*(?:pregnant|pregnancy)(?: [0-9]+ (?:weeks|wks|40))?"
    r"|[0-9]+ (?:weeks?|wks?|40) (?:of )?gestation"
)
_GESTATION = re.compile(r"gestation|gestationa?l|gestationnel|gestacion(?:al)?|gestacao|gest|pregnant|ga")
_HOW_FAR = {"age", "week", "weeks", "wk", "wks", "semanas", "semaines", "wochen"}
_GESTATION_ALONE = (
    {"gestation"},
    {"ega"},
    {"ssw"},
    {"schwangerschaftswoche"},
    {"trimester"},
    {"pregnant", "trimester"},
)
_NOT_THIS_PREGNANCY = {"birth", "delivery", "previous", "prior", "history", "first", "diagnosis", "diabetes"}
_WEEKS_OR_TRIMESTER = re.compile(r"(?i)0?(?:[1-9]|[1-3][0-9]|4[0-4])(?![0-9])|t[123]|first|second|third")
_YEAR = re.compile(r"\b(?:19|20)[0-9]{2}\b")
_NOTEWORTHY = (
    *("retinopat", "rétinopat", "pdr", "bdr", "dme", "dmo", "csm", "mtmdr", "macul", "makul", "prolif", "rdp", "rdnp"),
    *("m0", "m1", "r3a", "r3s", "e08", "e09", "e10", "e11", "e13", "362.0", "h36", "urgent"),
    *("neovasc", "new vessels", "vitre", "retinal", "prp", "vegf", "eylea", "aflib", "lucentis", "ranib"),
    *referrals.STEMS,
    *("gestation", "pregnan", "embaraz", "gestante", "enceinte", "schwanger", "grávida"),
    *("deceased", "pt expired", "patient expired", "fallec", "falec", "décéd", "verstorb", "óbito"),
    *exclusions.STEMS,
    *symptoms_in_notes.STEMS,
)
_OF_ABSENCE = (
    *("no show", "no-show", "noshow", "dna", "fta", "cna", "attend", "missed", "cancel", "postponed"),
    *("no acud", "no asist", "erschienen", "abgesagt", "non venu", "annul", "faltou", "compareceu"),
)
_NOTEWORTHY_ALONE = ("nvd", "nve", "vision", "sight", "died", "dead", "rip", "passed", "refer")
"""These are also parts of everyday words."""


class Notes(NamedTuple):
    """What free text says of a patient."""

    finding: EyeFinding | None = None
    unclear: str = ""
    """The words that mention eye disease, and are not understood."""
    pregnancy: Cell = BLANK
    death: Cell = BLANK
    referral: str = ""
    """Its text, if it asks for a referral that may be for the eyes."""
    exclusion: Cell = BLANK
    symptom: Cell = BLANK
    """A problem if it names a red flag that may be new, which counts as a yes."""


def read_notes(raw: RawColumn) -> Column:
    notes = notes_of(raw)
    unclear = "A note says “{}”. Find out what it means, and record what was found."
    referral = "A note says “{}”, and may ask for a referral. Refer the patient if it does."
    inputs = {
        "known_retinopathy": notes.map(
            lambda each: Cell(problem=unclear.format(each.unclear)) if each.unclear else BLANK
        ),
        "referral": notes.map(lambda each: Cell(problem=referral.format(each.referral)) if each.referral else BLANK),
        "pregnant": notes.map(lambda each: each.pregnancy),
        "deceased": notes.map(lambda each: each.death),
        "exclusion": notes.map(lambda each: each.exclusion),
        "sudden_symptoms": notes.map(lambda each: each.symptom),
    }
    if (meaning := recognise(raw.header)) and meaning.name == "status":
        inputs |= read_status(replace(raw, told=True)).inputs
    said = {name: cells for name, cells in inputs.items() if any(map(any, cells.values))}
    missed = absences(raw.texts.values)
    found = combine(
        lambda each, text: each.finding or (EyeFinding(NO_EXAM) if text in missed else None), notes, raw.texts
    )
    return Column(raw.header, Meaning("notes"), said, findings=found)


def absences(texts: Sequence[str]) -> set[str]:
    """Pick out the texts which say that an appointment fell through."""
    return set(filter(tells_of_absence, noteworthy(texts, _OF_ABSENCE, ())))


def notes_of(raw: RawColumn) -> Coded[Notes]:
    """Read each of a column's cells as a note. Only among diagnoses is a long number a code, or DR no doctor."""
    texts = raw.texts
    if any(map(_OF_DIAGNOSES.fullmatch, set().union(*header_words(raw.header)))):
        texts = texts.map(lambda text: _DIAGNOSIS_CODE.sub(_code_in_words, _DR.sub("retinopathy", text)))
    elif names_gestation(raw.header):
        texts = texts.map(lambda text: "pregnant" if _WEEKS_OR_TRIMESTER.match(text) else text)
    elif referrals.is_referral_flag(raw.header):
        texts = texts.map(lambda text: "refer" if yes_or_no(text) == "yes" else text)
    if not (worthy := noteworthy(texts.values)):
        return Coded.filled(Notes(), len(texts.codes))
    return texts.map(lambda text: _notes_in(text) if text in worthy else Notes())


def names_gestation(header: str) -> bool:
    """Tell whether a header stands over how far a pregnancy has come."""
    by_language = header_words(header)
    words = set[str]().union(*by_language)
    in_weeks = words & _HOW_FAR and any(map(_GESTATION.fullmatch, words))
    return bool(in_weeks or any(each in _GESTATION_ALONE for each in by_language)) and not words & _NOT_THIS_PREGNANCY


def _notes_in(text: str) -> Notes:
    """Look through free text, clause by clause. It can show disease, and never a clear exam."""
    found, unclear = [], []
    own = affirmed(_EQUIPMENT.sub("", text))
    for clause in CLAUSE_BREAK.split(own):
        written = " ".join(re.findall(r"\w+", clause.lower()))
        is_graded = bool(_GRADED_DISEASE.search(written))
        if is_graded or re.search("r[eé]tinopat", written):
            if finding := read_finding(clause):
                found += [finding] if _is_disease(finding) else []
            elif is_graded or not _ONLY_A_TOPIC.search(" ".join(answer_words(clause))):
                unclear.append(" ".join(clause.split()))
    finding = worse_finding(found) if found else None
    asks, exclusion = _quoted([text]) if referrals.asks_for_referral(text) else "", exclusions.exclusion_in(text)
    death = death_in(text)
    told = symptoms_in(text)
    if death.entry:
        # Beside a red flag that is said to be new, the death may be somebody else's, so the red flag stays.
        told = told.said_to_be_new()
    symptom = Cell(problem=f"A note says “{_quoted(told.new)}”. Ask about it today.") if told.new else BLANK
    return Notes(finding, _quoted([*unclear, *told.other]), _pregnancy_in(own), death, asks, exclusion, symptom)


def _quoted(clauses: Sequence[str]) -> str:
    """Keep both ends of a long quotation. Notes grow at either, and a re-import is news only if this changes."""
    text = " … ".join(clauses)
    return text if len(text) <= 2 * LONGEST_TEXT else f"{text[:LONGEST_TEXT]} … {text[-LONGEST_TEXT:]}"


def noteworthy(
    texts: Sequence[str], stems: Sequence[str] = _NOTEWORTHY, words: Sequence[str] = _NOTEWORTHY_ALONE
) -> set[str]:
    """Pick out quickly the texts that need a closer look: those with one of the stems, or of the whole words."""
    # Thousands of notes are written in few words, and a phrase can occur only if its words do.
    all_text = "\n".join(texts).lower()
    all_words = "\n".join(set(all_text.split()))
    possible = (stem for stem in stems if all(word in all_words for word in stem.split()))
    patterns = [re.escape(stem) for stem in possible if stem in all_text]
    whole_words = (rf"{word}\b(?<![a-z]{word})" for word in words if word in all_words)
    patterns += (pattern for pattern in whole_words if re.search(pattern, all_words))
    search = re.compile("|".join(patterns)).search
    return {text for text in texts if search(text.lower())} if patterns else set()


def _pregnancy_in(text: str) -> Cell:
    """Read a pregnancy that a clause states. Beside a year it may be an earlier one, and is a question."""
    clauses = [" ".join(answer_words(clause)) for clause in CLAUSE_BREAK.split(text)]
    is_stated = any(map(_PREGNANT.fullmatch, clauses))
    if is_stated and not _YEAR.search(text):
        return YES
    if is_stated or any(re.search(r"(?<!no )\bpregnant\b", clause) for clause in clauses):
        return Cell(problem="A note mentions a pregnancy. Ask whether the patient is pregnant now.")
    return BLANK


def _code_in_words(match: re.Match[str]) -> str:
    """Put the code of an eye disease into words, as a clause of its own."""
    groups = groups_for(Code("", match[0], standard=match.lastgroup or ""))
    words = [f"{group.grade} retinopathy" for group in groups if group.grade in GRADES_WITH_RETINOPATHY]
    words += ("retinopathy" for group in groups if group.grade == PRESENT or "known_retinopathy" in group.inputs)
    words += ("maculopathy" for group in groups if group.oedema)
    words += ("possible retinopathy" for group in groups if group.ask)
    return f", {', '.join(words)}, " if words else match[0]


def _is_disease(finding: EyeFinding) -> bool:
    return finding.grade in (*GRADES_WITH_RETINOPATHY, PRESENT) or finding.oedema == "yes" or finding.treated
