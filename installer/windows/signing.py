"""Authenticode signatures, where a certificate is supplied. NSIS runs this module on its uninstaller."""

import os
import sys
from pathlib import Path

from installer.product import HOST, NAME
from installer.toolchain import need_debian, run


def sign(path: Path) -> Path:
    if not (certificate := os.environ.get("WINDOWS_CERTIFICATE")):
        return path
    password, clock = os.environ.get("WINDOWS_CERTIFICATE_PASSWORD", ""), os.environ.get("WINDOWS_TIMESTAMP_URL")
    if HOST == "windows":
        signtool = max(Path(os.environ["PROGRAMFILES(X86)"]).glob("Windows Kits/10/bin/*/x64/signtool.exe"))
        stamp = ["/tr", clock, "/td", "sha256"] if clock else []
        run(signtool, "sign", "/f", certificate, "/p", password, "/fd", "sha256", "/d", NAME, *stamp, path)
        return path
    need_debian("osslsigncode")
    options = [
        "-pkcs12",
        certificate,
        "-pass",
        password,
        "-h",
        "sha256",
        "-n",
        NAME,
        *(["-ts", clock] if clock else []),
    ]
    run("osslsigncode", "sign", *options, "-in", path, "-out", signed := path.with_suffix(".signed"))
    return signed.replace(path)


if __name__ == "__main__":
    sign(Path(sys.argv[1]))
