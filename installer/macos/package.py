"""Wraps the .app in a .dmg, signed and notarised where keys are supplied."""

import os
import platform
from pathlib import Path
from tempfile import TemporaryDirectory

from installer.product import NAME
from installer.toolchain import run


def build_dmg(app: Path, version: str, out: Path) -> Path:
    made = out / f"RetinaTriage-{version}-{platform.machine()}.dmg"
    identity = os.environ.get("MACOS_SIGNING_IDENTITY")
    sign = ["codesign", "--force", "--timestamp", "--sign", identity]
    with TemporaryDirectory() as scratch:
        run("ditto", app, copy := Path(scratch, app.name))
        if identity:
            run(*sign, "--deep", "--options", "runtime", copy)
        Path(scratch, "Applications").symlink_to("/Applications")
        run("hdiutil", "create", "-volname", NAME, "-srcfolder", scratch, "-format", "ULMO", "-ov", made)
    if identity:
        run(*sign, made)
    if profile := os.environ.get("MACOS_NOTARY_PROFILE"):
        run("xcrun", "notarytool", "submit", made, "--keychain-profile", profile, "--wait")
        run("xcrun", "stapler", "staple", made)
    return made
