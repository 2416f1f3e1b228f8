"""The generated pages match the code, and the manual stays short."""

from runpy import run_path

from support.commands import ROOT


def test_the_generated_pages_are_up_to_date():
    for page, text in run_path(str(ROOT / "scripts/reference.py"))["pages"]().items():
        assert page.read_text() == text, "run `make docs`"


def test_the_manual_is_under_36000_words():
    words = sum(len(page.read_text().split()) for page in (ROOT / "docs").rglob("*.md"))

    assert 0 < words < 36_000
