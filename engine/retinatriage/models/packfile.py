"""A pack on disk: a zip of `pack.json`, the numeric arrays that it names, and a checksum. No code, no pickle."""

import hashlib
import zlib
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import msgspec
import numpy as np

from retinatriage.errors import RefusedError
from retinatriage.files import write_whole
from retinatriage.models.pack import Pack

SUFFIX = ".rtpack"
FORMAT = 1
LARGEST_UNPACKED_MB = 200

_FORMAT, _DOCUMENT, _CHECKSUM = "FORMAT", "pack.json", "SHA256"


def fingerprint(value: object) -> str:
    """Eight characters that change whenever any number in a pack, or in a part of one, does."""
    return _checksum(_as_files(value))[:8]


def write_pack(pack: Pack, path: Path) -> None:
    """The same pack always gives the same bytes."""
    files = _as_files(pack)
    files[_CHECKSUM] = _checksum(files).encode()
    with ZipFile(buffer := BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)
    write_whole(path, buffer.getvalue(), mode=0o644)


def read_pack(path: Path) -> Pack:
    try:
        with ZipFile(path) as archive:
            if sum(info.file_size for info in archive.infolist()) > LARGEST_UNPACKED_MB * 1e6:
                raise ValueError(f"it unpacks to more than {LARGEST_UNPACKED_MB} MB")
            files = {name: archive.read(name) for name in archive.namelist()}
        if not files.keys() >= {_FORMAT, _DOCUMENT, _CHECKSUM}:
            raise ValueError("it is another kind of zip file")
        if int(files[_FORMAT]) > FORMAT:
            raise ValueError("it was made by a newer version of Retina Triage, so upgrade this one")
        if files.pop(_CHECKSUM).decode() != _checksum(files):
            raise ValueError("its checksum does not match, so it is damaged or was edited")
        return msgspec.json.decode(files[_DOCUMENT], type=Pack, dec_hook=lambda _, name: _array(files[name]))
    except (OSError, BadZipFile, zlib.error, KeyError, ValueError, msgspec.DecodeError) as error:
        raise RefusedError(f"{path} is not a usable model pack: {error}.") from error


def _array(content: bytes) -> Any:
    array = np.load(BytesIO(content), allow_pickle=False)
    if array.dtype.kind not in "fi" or not np.isfinite(array).all():
        raise ValueError("an array holds something other than numbers")
    return array


def _as_files(value: object) -> dict[str, bytes]:
    files = {_FORMAT: str(FORMAT).encode()}

    def stored(array: np.ndarray) -> str:
        np.save(buffer := BytesIO(), array, allow_pickle=False)
        files[name := f"arrays/{len(files)}.npy"] = buffer.getvalue()
        return name

    files[_DOCUMENT] = msgspec.json.format(msgspec.json.encode(value, enc_hook=stored))
    return files


def _checksum(files: dict[str, bytes]) -> str:
    listing = "".join(f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in sorted(files))
    return hashlib.sha256(listing.encode()).hexdigest()
