"""The packs that are installed: those bundled with the app, and those that the clinic added to its data folder."""

from functools import lru_cache
from pathlib import Path

from retinatriage.errors import RefusedError
from retinatriage.models.pack import Pack
from retinatriage.models.packfile import SUFFIX, read_pack, write_pack
from retinatriage.paths import home, make_home
from retinatriage.settings import Settings, change_settings, load_settings
from retinatriage_resources import RESOURCES

BUNDLED = RESOURCES / "packs"
ADDED = "models"


def model_ids() -> list[str]:
    """The app's default comes first, and added packs last."""
    return sorted(_paths(), key=lambda name: (name != Settings.model, not is_bundled(name), name))


def is_bundled(model_id: str) -> bool:
    return (BUNDLED / f"{model_id}{SUFFIX}").exists()


def load_model(model_id: str) -> Pack:
    if (path := _paths().get(model_id)) is None:
        raise RefusedError(f"model: there is no model “{model_id}”. Use one of: {', '.join(model_ids())}.")
    return _read(path, path.stat().st_mtime_ns)


def add_model(pack: Pack) -> None:
    """A pack never replaces another, so that an ID on a saved result keeps its meaning."""
    if pack.id in _paths():
        raise RefusedError(
            f"A model “{pack.id}” is already installed. Remove it first, or give the new one another ID."
        )
    if not pack.reproduces_golden_cases():
        raise RefusedError(f"Model “{pack.id}” does not give the risks here that it gave when it was made.")
    folder = make_home() / ADDED
    folder.mkdir(exist_ok=True)
    write_pack(pack, folder / f"{pack.id}{SUFFIX}")


def remove_model(model_id: str) -> None:
    """Saved results keep what it said. If it was the clinic's default, the app's own takes over."""
    if is_bundled(model_id) or model_id not in _paths():
        raise RefusedError(f"“{model_id}” is not a model that this clinic added, so it cannot be removed.")
    if load_settings().model == model_id:
        change_settings(model=Settings.model)
    _paths()[model_id].unlink()


def _paths() -> dict[str, Path]:
    return {path.stem: path for folder in (home() / ADDED, BUNDLED) for path in folder.glob(f"*{SUFFIX}")}


@lru_cache(maxsize=16)
def _read(path: Path, changed: int) -> Pack:
    return read_pack(path)
