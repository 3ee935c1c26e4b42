"""The generated part of the speed page, from made-up figures."""

from tests.benchmarks import tables
from tests.benchmarks.__main__ import PAGE
from tests.benchmarks.figures import COMMAND, WINDOW, Figures, Target, Timing, keep, read_kept


def made_up(title, freeze, unit):
    tasks = {"Open": {WINDOW: Timing({0: 0.0042, 2: 0.25}, freeze), COMMAND: Timing({1: 1.26})}}
    return Figures(title, "1/2/3 rows", unit, tasks, [Target(f"{title}'s speed", 3.9, "×", least=4)])


def test_the_longest_freeze_is_counted_in_each_runs_own_unit_and_a_miss_is_marked():
    lines = tables.as_markdown([made_up("Slow machine", 0.09, 0.3), made_up("Quick", 0.06, 0.1)]).splitlines()
    assert "| Longest freeze | ≤0.5 units | **0.60 units, missed** (60 ms, Quick: open) |" in lines
    assert "| Quick's speed | ≥4× | **3.9×, missed** |" in lines
    assert "| Open | 4.2/–/250 ms | –/1.3/– s ||" in lines


def test_kept_figures_read_back_whole(tmp_path):
    keep(figures := {"one": made_up("One", 0.01, 0.1), "two": made_up("Two", 0, 0.1)}, tmp_path / "kept.json")
    assert read_kept(tmp_path / "kept.json") == figures


def test_the_page_shows_the_kept_figures():
    assert PAGE.read_text("utf-8").endswith(tables.as_markdown(read_kept().values()))
