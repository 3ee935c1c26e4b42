"""The installers' sizes, and the frozen app's start beside the wheel's. It builds them first, which needs Debian."""

import subprocess
import sys

from installer.freeze import frozen_app
from installer.linux.timing import start_up_seconds
from installer.product import DIST, HERE, LARGEST_INSTALLED_MB, LARGEST_SETUP_MB, VERSION, size_of

TITLE = "Installers"


def measure(bench):
    subprocess.run([sys.executable, HERE / "build.py", "linux", "windows"], stdout=sys.stderr, check=True)
    sizes = {path.suffix: path.stat().st_size / 1e6 for path in DIST.glob(f"*{VERSION}*")}
    others = f"MSI {sizes['.msi']:.0f}, .deb {sizes['.deb']:.0f}"
    bench.target("Windows setup program", sizes[".exe"], " MB", most=LARGEST_SETUP_MB, basis=others)
    windows, linux = (size_of(frozen_app(system)) / 1e6 for system in ("windows", "linux"))
    basis = f"Windows {windows:.0f}, Linux {linux:.0f}"
    bench.target("Installed", max(windows, linux), " MB", most=LARGEST_INSTALLED_MB, basis=basis)
    ratios = {what: frozen / wheel for what, (frozen, wheel) in start_up_seconds().items()}
    worst = max(ratios, key=ratios.get)
    bench.target("Frozen start over the wheel's", ratios[worst], most=1, basis=worst)
