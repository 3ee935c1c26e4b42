"""Offline triage of diabetic retinopathy: `assess(diabetes_years=12, hba1c="64 mmol/mol")`."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from retinatriage.care.assessment import assess
    from retinatriage.care.result import Assessment
    from retinatriage.errors import InputError, RefusedError

__version__ = "0.1.0"
__all__ = ["Assessment", "InputError", "RefusedError", "assess"]

_HOMES = {"assess": "care.assessment", "Assessment": "care.result", "InputError": "errors", "RefusedError": "errors"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the window takes typing before numpy has loaded."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{__name__}.{_HOMES[name]}:{name}")
