"""The licences of all that the frozen app holds, as one text."""

import re
import sys
from collections.abc import Iterable
from importlib.metadata import Distribution
from pathlib import Path

from installer.product import HERE, NAME, VERSION, files_in


def licences_text(distributions: Iterable[Distribution]) -> str:
    sections = {f"{NAME} {VERSION}": "It includes the following software, each part under its own licence."}
    for each in distributions:
        about = each.metadata
        declared = about.get_all("License-Expression") or about.get_all("License") or []
        declared += [line for line in about.get_all("Classifier") or () if line.startswith("License")]
        files = [file for file in each.files or () if re.search(r"(?i)-info/.*(licen[cs]e|copying|notice)", str(file))]
        sections[f"{each.name} {each.version}"] = "\n\n".join([*declared, _read(Path(str(f.locate())) for f in files)])
    for folder in sorted(Path(sys.prefix, "licences").iterdir()):
        sections[f"{folder.name} (from the Python distribution)"] = _read(files_in(folder))
    # The wheels leave these out.
    sections |= {path.stem: _read([path]) for path in files_in(HERE / "licences")}
    return "\n\n".join(f"{'=' * 78}\n{title}\n{'=' * 78}\n{text}" for title, text in sections.items())


def _read(paths: Iterable[Path]) -> str:
    return "\n\n".join(path.read_text("utf-8", "replace") for path in paths)
