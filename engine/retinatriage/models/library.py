"""The packs that are installed: those bundled with the app, and those that the clinic added to its data folder."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from retinatriage.errors import RefusedError
from retinatriage.files import write_own
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.models.eyes import is_for_one_eye
from retinatriage.models.pack import Pack
from retinatriage.models.packfile import SUFFIX, pack_bytes, read_pack
from retinatriage.models.superseded import FAULTS, is_superseded
from retinatriage.paths import ADDED_MODELS, home, make_home
from retinatriage.settings import Settings, change_settings, load_settings
from retinatriage_resources import RESOURCES

BUNDLED = RESOURCES / "packs"
CANNOT_SERVE = "does not estimate a diabetic patient’s risk of retinopathy, so it cannot be the clinic’s own"


def model_ids() -> list[str]:
    """List the installed models. The app's default comes first, and added packs last."""
    return sorted(_paths(), key=lambda name: (name != Settings.model, not is_bundled(name), name))


def is_bundled(model_id: str) -> bool:
    return (BUNDLED / f"{model_id}{SUFFIX}").exists()


def load_model(model_id: str) -> Pack:
    """Read an installed pack, and make the own inputs of all known, so that no plan depends on which was read first."""
    paths = _paths()
    if model_id not in paths:
        raise RefusedError(f"There is no model “{model_id}”. Those installed are {', '.join(model_ids())}.")
    for path in sorted(path for path in paths.values() if path.parent != BUNDLED):
        with suppress(RefusedError, OSError):
            CATALOGUE.declare(_read(path, path.stat().st_mtime_ns).own_inputs)
    return _read(paths[model_id], paths[model_id].stat().st_mtime_ns)


def can_serve(pack: Pack) -> bool:
    """Say whether it can assess every patient, as a clinic's own model must."""
    return pack.card.asked_of == "diabetes" and not is_for_one_eye(pack)


def load_for_clinic(model_id: str) -> Pack:
    if not can_serve(pack := load_model(model_id)):
        raise RefusedError(f"Model “{model_id}” {CANNOT_SERVE}.")
    if is_superseded(pack.id, pack.version):
        raise RefusedError(
            f"Model “{pack.id}” can no longer be the clinic’s own, but answers when it is named. {FAULTS}"
        )
    return pack


def model_to_use(named: str | None, settings: Settings) -> Pack:
    """Return the model that is named, or else the clinic's."""
    if named:
        return load_model(named)
    try:
        return load_for_clinic(settings.model)
    except RefusedError as error:
        raise RefusedError(f"{error} Choose the clinic’s model with `retinatriage models --use ID`.") from error


def add_model(pack: Pack) -> None:
    """Install a pack. It never replaces another, so that an ID on a saved result keeps its meaning."""
    if pack.id in _paths():
        raise RefusedError(
            f"A model “{pack.id}” is already installed. Remove it first, or give the new one another ID."
        )
    if not pack.reproduces_golden_cases():
        raise RefusedError(f"Model “{pack.id}” does not give the risks here that it gave when it was made.")
    _refuse_rival_inputs(pack)
    folder = make_home() / ADDED_MODELS
    folder.mkdir(exist_ok=True)
    write_own(path := folder / f"{pack.id}{SUFFIX}", pack_bytes(pack, path))


def remove_model(model_id: str) -> None:
    """Remove a model that the clinic added.

    Saved results keep what it said. If it was the clinic's default, the app's own takes over.
    """
    if is_bundled(model_id) or model_id not in _paths():
        raise RefusedError(f"“{model_id}” is not a model that this clinic added, so it cannot be removed.")
    settings = load_settings()
    if model_id in (settings.model, settings.superseded):
        change_settings(model=Settings.model)
    _paths()[model_id].unlink()
    CATALOGUE.own = {}
    load_model(Settings.model)


def _refuse_rival_inputs(pack: Pack) -> None:
    """One name has one field on the form, so it cannot stand for two kinds of value."""
    new = {own.name: own for own in pack.own_inputs}
    for model_id in (each for each in model_ids() if new and not is_bundled(each)):
        try:
            installed = load_model(model_id).own_inputs
        except RefusedError:
            continue
        if rivals := [own.name for own in installed if not own.agrees_with(new.get(own.name, own))]:
            raise RefusedError(
                f"Model “{model_id}” takes {', '.join(rivals)} in another unit, or as another kind of value. Remove "
                "it first, or rename the column and train again."
            )


def _paths() -> dict[str, Path]:
    return {path.stem: path for folder in (home() / ADDED_MODELS, BUNDLED) for path in folder.glob(f"*{SUFFIX}")}


@lru_cache(maxsize=64)
def _read(path: Path, changed: int) -> Pack:
    return read_pack(path)
