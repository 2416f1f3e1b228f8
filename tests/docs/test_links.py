"""Links in the README and the manual lead to files and headings that exist."""

import re
from urllib.parse import unquote, urlsplit

import pytest

from support.commands import ROOT

README, MANUAL = ROOT / "README.md", sorted((ROOT / "docs").rglob("*.md"))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """The anchor that GitHub gives each heading."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each link within the project, as its file and its anchor."""
    addresses = map(urlsplit, re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))))
    local = (each for each in addresses if not each.scheme)
    return [((page.parent / unquote(each.path or page.name)).resolve(), each.fragment) for each in local]


def broken_links(page):
    return [
        (file.name, anchor)
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


@pytest.mark.parametrize("page", [README, ROOT / "CHANGELOG.md", *MANUAL], ids=lambda page: page.name)
def test_every_link_resolves(page):
    assert broken_links(page) == []


def test_the_readme_links_to_every_page():
    assert set(MANUAL) <= {file for file, _ in links(README)}


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# The `run` page\n```\n# Code\n```\n[1](#the-run-page) [2](a.md#code) [3](b.md) [4](https://a.test)"
    )

    assert broken_links(page) == [("a.md", "code"), ("b.md", "")]
