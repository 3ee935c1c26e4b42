"""Reading lab files, small and large, against the usual libraries merely parsing them.

    python -m tests.benchmarks.messages FEED.hl7 BUNDLE.json

The larger files repeat these with other patients' IDs. Times are processor seconds, the best of three.
"""

import gc
import os
import re
import sys
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from timeit import repeat

import hl7
import msgspec
from fhir.resources.R4B.bundle import Bundle
from tabulate import tabulate

from retinatriage.exchange.messages.local_codes import remember
from retinatriage.exchange.messages.reading import read_lab_file

HEADER = "File", "Copies", "MB", "Patients", "ms", "ms a copy", "Peak MB", "Usual ms", "Ratio"


def feeds(path, copies):
    text = path.read_bytes().decode().replace("\n", "\r")
    return "".join(re.sub(r"(?<=[|~])(\d+)(?=\^\^\^)", rf"\g<1>-{copy}", text) for copy in range(copies))


def bundles(path, copies):
    line = msgspec.json.format(path.read_bytes(), indent=-1).decode()
    return "\n".join(
        re.sub(r"(?<=[0-9a-f]{8}-)[0-9a-f]{4}(?=-[0-9a-f]{4}-[0-9a-f]{4}-)", f"{copy:04}", line)
        for copy in range(copies)
    )


def usual_hl7(text):
    return [len(hl7.parse(message)) for message in hl7.split_file(text)]


def usual_fhir(text):
    return [Bundle.model_validate_json(line).type for line in text.splitlines()]


def milliseconds(job):
    return 1000 * min(repeat(job, "gc.enable()", process_time, repeat=3, number=1, globals={"gc": gc}))


def measure(source, grow, usual, copies, scratch):
    scratch.write_bytes((text := grow(source, copies)).encode())
    remember({local: local.likely for local in read_lab_file(scratch).local_codes})
    tracemalloc.start()
    patients = len(read_lab_file(scratch).patients)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    ours = milliseconds(lambda: read_lab_file(scratch))
    theirs = milliseconds(lambda: usual(text)) if copies == 1 else None
    return source.name, copies, len(text) / 1e6, patients, ours, ours / copies, peak, theirs, theirs and theirs / ours


def main():
    feed, bundle = map(Path, sys.argv[1:])
    with TemporaryDirectory() as folder:
        os.environ["RETINATRIAGE_HOME"] = folder
        kinds = ((feed, feeds, usual_hl7), (bundle, bundles, usual_fhir))
        rows = [measure(*kind, copies, Path(folder) / "lab") for kind in kinds for copies in (1, 10)]
    print(tabulate(rows, HEADER, floatfmt=".1f"))


if __name__ == "__main__":
    main()
