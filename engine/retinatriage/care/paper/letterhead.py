"""Who a page comes from: the clinic and the clinician, as the settings keep them. This module needs no matplotlib."""

import unicodedata
from dataclasses import dataclass
from typing import Any

from retinatriage.care.paper.translations import Words
from retinatriage.errors import RefusedError
from retinatriage.paths import account
from retinatriage.settings import Settings, load_settings

LONGEST_DETAIL, MOST_LINES = 200, 5
REMEMBERED_CLINICIANS = 100
_IN_A_SENTENCE = {
    "name": "clinic’s name",
    "address": "clinic’s address",
    "phone": "clinic’s phone",
    "emergency": "emergency contact",
    "clinician": "clinician’s name",
}


@dataclass(frozen=True)
class Letterhead:
    """A detail that is blank is left off the page."""

    name: str = ""
    address: str = ""
    phone: str = ""
    emergency: str = ""
    """Where a patient goes, or whom they call, with sudden eye symptoms."""
    clinician: str = ""

    def check(self) -> None:
        """Refuse a detail that no page could hold."""
        for detail, text in vars(self).items():
            check_detail(_IN_A_SENTENCE[detail], text)

    @property
    def address_line(self) -> str:
        return ", ".join(self.address.splitlines())

    def lines(self, words: Words) -> list[str]:
        """Return what stands under the clinic's name, with the labels of a language."""
        labelled = {"phone_line": self.phone, "clinician_line": self.clinician, "emergency_line": self.emergency}
        phone, clinician, emergency = (text and words[key].replace("{text}", text) for key, text in labelled.items())
        lines = (" · ".join(filter(None, parts)) for parts in ((self.address_line, phone), (clinician, emergency)))
        return [line for line in lines if line]

    def require(self, paper: str, *details: str) -> None:
        """Refuse if one of the details is blank, where a page would be of no use without it."""
        for detail in details:
            if not getattr(self, detail).strip():
                raise RefusedError(f"{paper} needs the {_IN_A_SENTENCE[detail]}.")


def check_detail(what: str, text: str) -> None:
    if len(text) > LONGEST_DETAIL or len(text.splitlines()) > MOST_LINES:
        raise RefusedError(f"The {what} is over {LONGEST_DETAIL} characters or {MOST_LINES} lines. Shorten it.")
    if any(unicodedata.category(char) == "Cs" for char in text):
        raise RefusedError(f"The {what} holds undecodable text. Type it again.")


def letterhead_of(settings: Settings) -> Letterhead:
    """Return the clinic's letterhead, with the clinician whom this login last named."""
    clinician = next((name for login, name in settings.clinicians if login == account()), "")
    return Letterhead(
        settings.clinic_name, settings.clinic_address, settings.clinic_phone, settings.clinic_emergency, clinician
    )


def saved_letterhead() -> Letterhead:
    return letterhead_of(load_settings())


def as_settings(letterhead: Letterhead, settings: Settings) -> dict[str, Any]:
    """Return the changes to the settings that keep a letterhead. Its clinician is kept for this login alone."""
    letterhead.check()
    clinicians = settings.clinicians
    if letterhead.clinician != letterhead_of(settings).clinician:
        clinicians = tuple(dict.fromkeys([(account(), letterhead.clinician), *clinicians]))[:REMEMBERED_CLINICIANS]
    return {
        "clinic_name": letterhead.name,
        "clinic_address": letterhead.address,
        "clinic_phone": letterhead.phone,
        "clinic_emergency": letterhead.emergency,
        "clinicians": clinicians,
    }


def known_clinicians(settings: Settings) -> list[str]:
    """List the clinicians whom any login has named, the latest first."""
    return list(dict.fromkeys(name for _, name in settings.clinicians if name))
