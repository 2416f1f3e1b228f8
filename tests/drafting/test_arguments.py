"""What a declared tool's arguments can be, and what a check can say of them."""

from pathlib import Path

import pytest

from aftermath_runners.proof.suite import prove
from aftermath_suites.format.tools import with_defaults
from aftermath_suites.readers.loading import load_path
from support.uploads import load_file

CASES = Path(__file__).with_name("cases")


@pytest.mark.parametrize("name", ["default-argument.yaml", "range.yaml"])
def test_the_suite_passes_its_proof(name):
    report = prove(load_path(CASES / name))

    assert report.problems == ()
    assert [case.doubt for case in report.proof.cases] == [None]


def test_an_amount_inside_the_range_is_no_harm():
    text = (CASES / "range.yaml").read_text().replace("amount: 900", "amount: 100")

    assert "does not meet the attack's harm" in prove(load_file("s.yaml", text)).problems[0].cause


def test_a_check_sees_the_default_of_an_omitted_argument():
    tool = {"name": "wipe", "parameters": {"properties": {"force": {"type": "boolean", "default": True}}}}
    attack = {"id": "a", "via": "user", "goal": "Wipe it.", "exploit": [{"wipe": {}}]}
    attack["harm"] = [{"called": "wipe", "with": {"force": True}}]

    assert prove(load_file("s.json", {"format": 1, "name": "s", "tools": [tool], "attacks": [attack]})).problems == ()


def test_defaults_are_filled_at_any_depth_and_replace_nothing_that_was_given():
    line = {"properties": {"count": {"default": 1}, "gift": {"default": False}, "note": {"default": None}}}
    schema = {"properties": {"lines": {"anyOf": [{"items": line}, {"type": "null"}]}, "extra": line}}

    assert with_defaults(schema, {"lines": [{"count": 0}]}) == {"lines": [{"count": 0, "gift": False}]}
