"""The manual's pages hold together, and say what the code does."""

import re
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

import pytest

from retinatriage.cli.main import COMMANDS
from retinatriage.cli.records import records
from retinatriage_gui.manual.document import anchor_of
from retinatriage_gui.manual.topics import CONTENTS, TOPICS
from retinatriage_gui.window import PAGES
from retinatriage_resources import manual_folder

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
MANUAL = sorted(DOCS.rglob("*.md"))
ALL_PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]
EXAMPLE = r"^retinatriage ([a-z-]+) (.*)"


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def links(page):
    return re.findall(r"\]\(([^)]+)\)", prose(page))


def target(page, link):
    path = link.partition("#")[0]
    return (page.parent / path).resolve() if path else page


def leads_somewhere(page, link):
    path, anchor = target(page, link), link.partition("#")[2]
    if not (path.is_file() and anchor):
        return path.is_file()
    return anchor in map(anchor_of, re.findall(r"^#+ (.*)", prose(path), re.MULTILINE))


@pytest.mark.parametrize("page", ALL_PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_anchor_and_picture_exists(page):
    assert [link for link in links(page) if not leads_somewhere(page, link)] == []


def test_no_link_leaves_the_folder_that_the_app_holds():
    assert manual_folder() == DOCS
    assert [link for page in MANUAL for link in links(page) if not target(page, link).is_relative_to(DOCS)] == []


def test_the_contents_lead_to_every_page_and_every_picture_is_shown():
    contents = DOCS / CONTENTS
    assert {target(contents, link) for link in links(contents)} | {contents} == set(MANUAL)
    assert set(DOCS.glob("images/*")) <= {target(page, link) for page in MANUAL for link in links(page)}


def test_every_topic_of_f1_exists_and_belongs_to_a_module():
    assert [topic for topic in TOPICS.values() if not leads_somewhere(DOCS / CONTENTS, topic)] == []
    assert [module for module in TOPICS if not find_spec(f"retinatriage_gui.{module}")] == []
    assert {f"pages.{re.split('[.:]', place)[0]}" for place in PAGES.values()} <= set(TOPICS)


def test_every_page_that_the_source_names_exists():
    sources = [path for folder in ("engine", "gui", "resources", "installer") for path in (ROOT / folder).rglob("*")]
    texts = [path.read_text("utf-8") for path in sources if path.suffix in (".py", ".toml")]
    named = {name for text in texts for name in re.findall(r"docs/[\w/-]+\.md", text)}
    assert named
    assert [name for name in named if not (ROOT / name).is_file()] == []


def test_every_command_is_in_the_manual():
    text = " ".join(" ".join(page.read_text("utf-8").split()) for page in MANUAL)
    commands = [*COMMANDS, *(f"records {name}" for name in records.commands)]
    assert [name for name in commands if not re.search(rf"(`|retinatriage |\" ){name}\b", text)] == []


def test_every_option_in_an_example_exists():
    examples = [found for page in ALL_PAGES for found in re.findall(EXAMPLE, page.read_text("utf-8"), re.MULTILINE)]
    assert len(examples) > 25
    for name, words in examples:
        command = resolve_name(COMMANDS[name])
        if command is records:
            command = records.commands[words.split()[0]]
        options = {option for parameter in command.params for option in (*parameter.opts, *parameter.secondary_opts)}
        assert set(re.findall(r"--[a-z-]+", words)) <= options, (name, words)


def test_every_button_that_opens_a_dialog_has_the_name_that_the_manual_gives():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "gui").rglob("*.py")).replace("&", "")
    bold = {" ".join(text.split()) for page in MANUAL for text in re.findall(r"\*\*([^*]+)\*\*", prose(page))}
    buttons = {text.rpartition(" > ")[2] for text in bold if text.endswith("…")}
    assert len(buttons) > 20
    assert [text for text in buttons if f'"{text}"' not in source] == []


def test_the_examples_in_python_run(tmp_path, monkeypatch, capsys):
    from retinatriage.records.opening import set_up
    from tests.records.samples import PASSPHRASE

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RETINATRIAGE_PASSPHRASE", PASSPHRASE)
    set_up(passphrase=PASSPHRASE).close()
    text = (DOCS / "developers" / "python.md").read_text("utf-8").partition("## Making a pack")[0]
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, {})
    assert "refer" in capsys.readouterr().out.splitlines()
    assert (tmp_path / "handout.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("guide", ["clinician", "coordinator"])
def test_each_guide_can_be_read_in_ten_minutes(guide):
    assert len((DOCS / "clinic" / f"{guide}.md").read_text("utf-8").split()) <= 1800
