"""Backing up, erasing from and restoring the largest history of `history.py`. It needs 8 GB of disk."""

from tests.benchmarks.history import COUNTS, build, safekeeping, simulated_patients

TITLE = "Backups"
SIZES = f"{COUNTS[-1]:,} patients"


def measure(bench):
    patients = simulated_patients(COUNTS[-1])
    build(bench.scratch / "home", patients).close()
    safekeeping(bench, 0, patients)
