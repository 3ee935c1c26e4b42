"""Lab files, beside the usual libraries merely parsing them. The large ones repeat a sample with other IDs."""

import re

import hl7
import msgspec
from fhir.resources.R4B.bundle import Bundle

from retinatriage.exchange.messages.local_codes import remember
from retinatriage.exchange.messages.reading import read_lab_file
from tests.benchmarks.desk import open_desk
from tests.benchmarks.figures import LARGE, PYTHON, USUAL
from tests.exchange.messages import fictional

TITLE = "Lab files"
SIZES = "one result/the sample/ten samples"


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


def measure(bench):
    feed, bundle = (bench.data / "messages" / name for name in ("simhospital_uk_feed.hl7", "synthea_t2dm_no_dr.json"))
    if not feed.exists():
        print("Not measured: `--data` holds no sample files.")
        return
    one = fictional.oru(fictional.obx()), fictional.bundle(fictional.patient(), fictional.observation())
    with open_desk() as desk:
        read(bench, desk, "HL7", (one[0], feeds(feed, 1), feeds(feed, 10)), usual_hl7)
        read(bench, desk, "FHIR", (one[1], bundles(bundle, 1), bundles(bundle, 10)), usual_fhir)
    taken = bench.timing("HL7", PYTHON).seconds
    bench.target("Ten HL7 feeds over one", taken[LARGE] / taken[USUAL], most=11)


def read(bench, desk, task, texts, usual):
    path = bench.scratch / "lab"
    for size, text in enumerate(texts):
        path.write_bytes(text.encode())
        remember({local: local.likely for local in read_lab_file(path).local_codes})
        with desk.dismissing():
            bench.window(task, size, desk, lambda: desk.window.assess.open_lab_file(path))
        bench.command(task, size, "read", path)
        bench.python(task, size, lambda: read_lab_file(path))
    bench.python(f"Stock {task}", USUAL, lambda: usual(texts[USUAL]))
