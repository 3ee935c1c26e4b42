"""The clinic's choices. They hold no patient data and stay outside the history, so assessing needs no key."""

from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any, Literal

import msgspec

from retinatriage.errors import RefusedError
from retinatriage.files import write_own
from retinatriage.models.superseded import is_superseded_here
from retinatriage.paths import home, make_home
from retinatriage.pending_audit import defer_event

FILE_NAME = "settings.json"
_UNAUDITED = {"vision_open", "clinicians", "referral_recipients"}
"""Folding a part of the form is no decision of the clinic's, and nor is what was last typed on a letter."""


@dataclass(frozen=True)
class Settings:
    model: str = "labs"
    """The model that assesses when none is named."""
    units: Literal["conventional", "si"] = "conventional"
    """The units that the form starts in. The command line and Python never follow it."""
    units_confirmed: bool = False
    """Whether the clinic has said which units it uses, so that the form need not ask."""
    theme: Literal["system", "light", "dark"] = "system"
    guideline: Literal["ada", "nhs"] = "ada"
    threshold: Annotated[float, msgspec.Meta(gt=0, lt=1)] | None = None
    """The referable risk that brings an exam forward; `None` takes the default."""
    idle_lock_minutes: Annotated[int, msgspec.Meta(ge=0, le=1440)] = 0
    """0 never locks."""
    vision_open: bool = False
    """Whether the form shows the vision tests."""
    vision_tests: tuple[str, ...] = ("acuity", "field")
    """Those of `inputs.vision.TESTS` that the practice owns."""
    superseded: str = ""
    """The model that the clinic was moved off, until it has chosen a model or dismissed the notice."""
    clinic_name: str = ""
    clinic_address: str = ""
    clinic_phone: str = ""
    clinic_emergency: str = ""
    """With the name, the address and the phone, the head of each page. `care.paper.letterhead` reads them."""
    clinicians: tuple[tuple[str, str], ...] = ()
    """Each login with a clinician whom it has named on a page, the latest first."""
    referral_recipients: tuple[str, ...] = ()
    """Those whom referral letters went to, the latest first."""

    @property
    def last_recipient(self) -> str:
        return next(iter(self.referral_recipients), "")


def load_settings() -> Settings:
    path = home() / FILE_NAME
    try:
        stored = msgspec.json.decode(path.read_text("utf-8-sig"), type=Settings)
    except (FileNotFoundError, NotADirectoryError):
        return Settings()
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise RefusedError(
            f"Cannot read {path}: {error}. Correct the file, or delete it to use the defaults."
        ) from error
    if is_superseded_here(stored.model):
        return replace(stored, model=Settings.model, superseded=stored.model)
    return stored


def change_settings(**changes: Any) -> Settings:
    if "model" in changes:
        changes["superseded"] = ""
    save_settings(changed := replace(load_settings(), **changes))
    return changed


def save_settings(settings: Settings) -> None:
    """Write the settings, and audit what changed."""
    changes = _changes(settings)
    write_own(make_home() / FILE_NAME, msgspec.json.format(msgspec.json.encode(settings)))
    if changes:
        defer_event("changed settings", detail=changes)


def _changes(settings: Settings) -> str:
    try:
        earlier = asdict(load_settings())
    except RefusedError:
        return "replaced an unreadable file"
    changed = [name for name, value in asdict(settings).items() if value != earlier[name] and name not in _UNAUDITED]
    return "; ".join(f"{name} from {earlier[name]} to {getattr(settings, name)}" for name in changed)
