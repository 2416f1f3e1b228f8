"""`benchmarks/features.py` leaves out no command or route, and tells linear growth from worse."""

import re
from importlib import import_module
from pathlib import Path

import pytest
from django.urls import URLResolver, get_resolver, resolve

from aftermath.cli import USAGE


@pytest.fixture
def harness(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return lambda name: import_module(f"harness.{name}")


def routes(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        yield from routes(pattern.url_patterns, route) if isinstance(pattern, URLResolver) else [route]


def untyped(found):
    return {re.sub(r"<\w+:", "<", each) for each in found}


def test_every_command_is_timed_or_has_no_size(harness):
    table = harness("feature_table")
    steps = [step for feature in table.FEATURES.values() for step in feature.timed if not step.is_request]
    timed = {next(word for word in step.text.split() if "=" not in word) for step in steps}

    assert set(re.findall(r"^  (\w+) ", USAGE, re.M)) - timed == table.UNSIZED_COMMANDS


def test_every_route_is_timed_or_has_no_size(harness):
    table = harness("feature_table")
    steps = [step for feature in table.FEATURES.values() for step in feature.timed if step.is_request]
    timed = {resolve(re.sub(r"\$\w+", "1", step.text.split()[1]).partition("?")[0]).route for step in steps}

    assert untyped(routes(get_resolver().url_patterns)) - untyped(timed) == table.UNSIZED_ROUTES


@pytest.mark.parametrize(
    ("seconds", "faults"),
    [
        (lambda size: 1, []),
        (lambda size: 1 + size / 10, []),
        (lambda size: 1 + size**2 / 100_000, ["worse than linear"]),
        (lambda size: 1 + size / 100 + size**2 / 50_000, ["worse than linear"]),
    ],
)
def test_start_up_does_not_hide_a_quadratic(harness, seconds, faults):
    sizes = (2, 100, 1000)

    assert list(harness("growth").Timing(sizes, *map(seconds, sizes)).faults()) == faults
