"""A million simulated rows, through `score`, `import` and the window. It takes about ten minutes."""

import os

from tests.benchmarks.desk import window_peak
from tests.benchmarks.figures import COMMAND, WINDOW
from tests.benchmarks.measuring import apart, command_peak
from tests.benchmarks.register import new_history
from tests.exchange.lists.simulated import write_simulated
from tests.records.samples import PASSPHRASE

TITLE = "A million rows"


def measure(bench):
    os.environ["RETINATRIAGE_PASSPHRASE"] = PASSPHRASE
    path, out, peaks = bench.scratch / "list.csv", bench.scratch / "ranked.csv", {}
    few, _ = command_peak("score", write_simulated(path, 100_000), "--out", out)
    many, peaks["`score`"] = command_peak("score", write_simulated(path, 1_000_000), "--out", out)
    bench.timing("Rank", COMMAND).seconds[0] = many
    bench.slower("`score`, a million rows over 100,000", many, few, 11)

    new_history(bench, "by command")
    bench.timing("Import", COMMAND).seconds[0], peaks["`import`"] = command_peak("import", path)
    new_history(bench, "in the window")
    timing = bench.timing("Import and rank", WINDOW)
    timing.seconds[0], timing.freeze, peaks["window"] = apart(window_peak, "Worklist", "import_list", path)
    largest = max(peaks, key=peaks.get)
    bench.target("Memory for a million rows", peaks[largest], " MB", most=1000, basis=largest)
