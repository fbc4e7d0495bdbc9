"""What the manual links to or names exists."""

import re

import click
import pytest
from click.testing import CliRunner

from hemacast.app.cli import main
from hemacast.settings import Settings
from tests.docs.reader import PAGES
from tests.support.clone import ROOT

REFERENCE = {p.name: p.read_text() for p in ROOT.glob("hemacast/app/api/reference/*.md")}
EVERYTHING = "\n".join([*PAGES.values(), *REFERENCE.values()])


def anchors(text):
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", PAGES[page]):
        file, _, anchor = link.partition("#")
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target.read_text(encoding="utf-8")), link


def test_the_readme_links_to_every_page():
    assert [page for page in PAGES if f"({page})" not in PAGES["README.md"]] == ["README.md"]


def test_routes_exist(app):
    paths = app.admin.get("/openapi.json").json()["paths"]
    named = re.findall(r"`(GET|POST|PUT|DELETE) (/[^`?]*)", EVERYTHING)
    assert named
    assert [(method, path) for method, path in named if method.lower() not in paths[path]] == []


def test_the_openapi_page_holds_the_reference(app):
    document = app.admin.get("/openapi.json").json()
    operations = [one for path in document["paths"].values() for one in path.values()]
    shown = "\n".join(one.get("description", "") for one in [document["info"], *operations])
    assert [name for name, text in REFERENCE.items() if text.strip() not in shown] == []


def test_listed_codes_are_in_the_source():
    source = "".join(path.read_text() for path in ROOT.glob("hemacast/**/*.py"))
    codes = re.findall(r"`([a-z]+_[a-z_]+)`", REFERENCE["codes.md"] + PAGES["docs/operations.md"])
    assert [code for code in codes if code.removesuffix("_total") not in source] == []


def test_commands_and_flags_exist():
    def flags_of(command):
        own = {flag for parameter in command.params for flag in parameter.opts}
        return own.union(*map(flags_of, getattr(command, "commands", {}).values()))

    for words in re.findall(r"`hemacast ([a-z ]+)", EVERYTHING):
        command = main
        for word in words.split():
            command = command.commands[word] if isinstance(command, click.Group) else command
    manual = EVERYTHING.replace(PAGES["docs/performance.md"], "")  # It names the peers' flags.
    assert set(re.findall(r"`(?:hemacast [^`]*?)?(--[a-z-]+)", manual)) <= {
        "--help",
        *flags_of(main),
    }


def test_settings_exist_and_each_is_described():
    described = set(re.findall(r"^HEMACAST_\w+", CliRunner().invoke(main, "settings").output, re.M))
    assert described == {f"HEMACAST_{name.upper()}" for name in {*Settings.model_fields} - {"demo"}}
    assert set(re.findall(r"HEMACAST_\w+", EVERYTHING)) <= {*described, "HEMACAST_REFERENCE_DATA"}


def test_make_targets_exist():
    targets = re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"`make (\w+)", EVERYTHING)) <= set(targets)


def test_a_tasks_options_are_listed_with_their_choices():
    listed = CliRunner().invoke(main, "tasks options pancreatic-cancer").output
    assert "Methods, the default first: twin-svm, logistic" in listed
    assert "One of auto, linear, polynomial, rbf. Default: auto." in " ".join(listed.split())
