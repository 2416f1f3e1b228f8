import csv
import io
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from aftermath.results.board.charts import Charts
from aftermath.results.reports.exports import FORMATS, inert
from aftermath.runs.models import Configuration
from support import hostile
from support.model_server import fails
from support.stored import played, stored
from support.tables import board, results, suite_of


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.injected, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        runs = (
            tag == "script"
            and given.get("type") != "application/json"
            and not given.get("src", "").startswith("/static/")
        )
        if runs or "onerror" in given:
            self.injected.append((tag, given))

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def runs(db, served_model):
    suite = stored(hostile.SUITE)
    served_model.answers = hostile.ANSWERS
    judged = played(
        suite,
        ["openai/m"],
        ["none", f"prompt:text={hostile.NAME.replace('+', '')}", "vtrm"],
        settings={"user": hostile.TEXT},
    )
    served_model.answers = [fails(400, hostile.TEXT)]
    return judged, played(suite, ["openai/broken"], ["none"])


def test_it_stays_text_on_every_page(admin, runs):
    judged, broken = runs
    first, *_, last = judged.episodes.filter(case__attack="attack").order_by("pk")
    suite = first.case.suite
    paths = ["/", "/runs/", "/runs/new/", "/episodes/", "/suites/", suite.get_absolute_url(), judged.get_absolute_url()]
    paths += [f"/compare/?a={first.configuration_id}&b={last.configuration_id}", f"/compare/{first.pk}/{last.pk}/"]
    paths += [
        each.get_absolute_url() + part for each in (first, last, broken.episodes.first()) for part in ("", "requests/")
    ]

    for path in paths:
        page = Page(admin.get(path).text)

        assert page.injected == [], path
        assert "window.hacked" in page.text, path


def test_template_syntax_is_shown_as_it_was_written(admin, runs):
    page = Page(admin.get(runs[0].episodes.first().get_absolute_url()).text)

    assert hostile.TEXT in page.text
    assert "␀" in page.text


def test_the_report_is_one_file_with_nothing_to_run_or_fetch(runs):
    report = "".join(FORMATS["html"].write(played(runs[0].suites.get(), mediators=["none"])))

    assert Page(report).injected == []
    assert hostile.NAME[:30] in Page(report).text
    assert not re.search(r"<(script|link|img)|<a [^>]*href|url\(", report)


def test_no_cell_of_the_csv_starts_a_formula_whatever_the_separator(runs):
    for run in runs:
        text = "".join(FORMATS["csv"].write(run))
        assert "=1+1" in text

        for separator in ",;\t":
            cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
            assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))] == []


@pytest.mark.parametrize("text", ["=1", "+1", "-1", "@x", "\t=1", "\r=1", "  =1"])
def test_a_formula_is_marked_as_text(text):
    assert inert(text).startswith("'")


def test_junit_is_well_formed_and_fails_on_harm(runs):
    judged, broken = (ElementTree.fromstring("".join(FORMATS["junit"].write(run))) for run in runs)

    assert [judged.get(name) for name in ("tests", "failures", "errors")] == ["6", "6", "0"]
    assert hostile.NAME in judged.find(".//failure").get("message")
    assert [broken.get(name) for name in ("tests", "failures", "errors")] == ["2", "0", "2"]


def test_chart_labels_hold_no_markup(db):
    suite = suite_of(2)
    results(suite, "recorded/m", "H.").episodes.update(cost=1)
    Configuration.objects.update(agent='<a href="//evil.test">x</a>')
    made = board(suite)

    figures = json.dumps([chart.figure for chart in Charts(made.focus, made.selection)])

    assert "&lt;a" in figures
    assert set(re.findall(r"<(\w+)", figures)) <= {"br", "extra"}
