"""The manual names all that the product has, and nothing that it lacks."""

import re

import pytest
from django.core.management import get_commands

from leaderboard_site.cli import own_commands
from rankings.api import reads
from rankings.core.refusals import STATUS_BY_CODE
from rankings.queries.entries import Entry
from rankings.scoring.bodies import Game, RatedPlayer
from rankings.scoring.scores import Receipt, Score
from seasons.options import BoardOptions
from tests.client import ok
from tests.manual.markdown import ROOT, prose, row_names, section

pytestmark = pytest.mark.stack("sqlite")

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def test_the_reference_has_every_setting():
    site = ROOT / "leaderboard_site"
    source = "".join((site / name).read_text() for name in ["environment.py", "settings.py"])
    # Each is the first argument of the call that reads it.
    read = set(re.findall(r'\w\(\s*"([A-Z]+(?:_[A-Z]+)+)"', source))
    assert row_names(section("docs/reference.md", "Settings")) == read


def test_the_reference_has_every_command():
    listed = row_names(section("docs/reference.md", "Commands"))
    assert set(own_commands()) <= listed <= set(get_commands())


def test_the_api_page_has_every_route(django_api):
    paths = ok(django_api.get("/v1/openapi.json"))["paths"]
    routes = [f"{method.upper()} {path}" for path, methods in paths.items() for method in methods]
    listed = row_names(section("docs/api.md", "Routes"))
    assert {re.sub(r"{\w+}", "*", r) for r in listed} == {re.sub(r"{\w+}", "*", r) for r in routes}


@pytest.mark.parametrize(
    ("page", "heading", "kinds"),
    [
        ("docs/api.md", "Writing", [Score, Receipt, Game, RatedPlayer]),
        ("docs/api.md", "Reading", [reads.ListQuery, reads.AroundQuery, reads.Listing, Entry]),
        ("docs/boards.md", "Options", [BoardOptions]),
    ],
)
def test_every_field_is_explained(page, heading, kinds):
    named = set(re.findall(r"`(\w+)`", section(page, heading)))
    assert {field for kind in kinds for field in kind.__struct_fields__} <= named


def test_the_api_page_has_every_problem_with_its_status():
    rows = re.findall(r"^\| (\d+) \| (.*?) \|", section("docs/api.md", "Errors"), re.MULTILINE)
    listed = {code: int(status) for status, codes in rows for code in re.findall(r"\w+", codes)}
    assert listed == STATUS_BY_CODE


def test_the_readme_leads_to_every_page():
    linked = re.findall(r"\(docs/(\w+\.md)\)", section("README.md", "The manual"))
    assert {page.name for page in ROOT.glob("docs/*.md")} <= set(linked)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = set()
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^):#]*)(?:#(.*?))?\)", prose(page.read_text())):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.add(f"{page.name}: {path}#{anchor}")
    assert not broken, "\n".join(sorted(broken))


def test_every_file_that_the_architecture_names_exists():
    named = re.findall(r"`(\w[\w/]*(?:\.py|/))`", (ROOT / "docs/architecture.md").read_text())
    assert len(named) > 20
    assert [n for n in named if not ((ROOT / n).exists() or (ROOT / "rankings" / n).exists())] == []
