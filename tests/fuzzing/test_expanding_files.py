"""Small files that would grow, or nest, far beyond their size as they are read."""

import json

import pytest

from aftermath_judges.exposure import payload_spans
from aftermath_suites.drafting.schemas import resolved
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers.importers import agentos, columns
from aftermath_suites.readers.importers.entries import Entry
from aftermath_suites.readers.importers.registry import Source
from aftermath_suites.readers.parsing import parse
from aftermath_suites.traces import attributes
from fuzzing.mutating import fuzz
from support.uploads import load_file, task_file
from traces.samples import inspect_log, lines
from traces.test_reading_traces import read


def test_json_of_any_depth_is_read_or_said_to_be_too_deep():
    for depth in range(600, 1100, 50):
        (found,) = read(lines(inspect_log()).replace(b'{"id": 7}', b"[" * depth + b"]" * depth))

        assert not isinstance(found, Problem) or "nested too deeply" in found.cause


def test_an_attachment_repeated_past_the_limit_is_refused():
    (sample,) = (log := inspect_log())[0]["samples"]
    sample["attachments"]["1"], sample["messages"][1]["content"] = "a" * 100_000, ["attachment://1"] * 1000

    assert "limited to 64 MB" in read(log)[0].cause


@pytest.mark.parametrize("flattened", [columns.flattened, attributes.flattened])
def test_a_long_key_is_not_repeated_for_each_key_under_it(flattened):
    value = {"k" * 10_000: dict.fromkeys(map(str, range(100)), "a")}

    assert len(json.dumps(flattened(value))) < 3 * len(json.dumps(value))


def test_long_keys_that_start_alike_stay_separate_columns():
    assert list(columns.flattened({"k" * 300 + end: {"text": end} for end in "ab"}).values()) == ["a", "b"]


@pytest.mark.parametrize(("step", "found"), [("1", {"b": 2}), ("2", {}), ("-1", {}), ("²", {}), ("9" * 20, {})])
def test_a_reference_into_a_list_is_an_index(step, found):
    assert resolved({"all": [{"a": 1}, {"b": 2}]}, {"$ref": f"#/all/{step}"}) == found


def test_the_first_merged_mapping_wins_and_own_keys_win_over_all():
    merged = parse("s.yaml", "<<: [{a: x, b: x}, {b: y, c: y}]\na: z").data

    assert list(merged.items()) == [("b", "x"), ("c", "y"), ("a", "z")]


def test_a_path_of_agentos_is_refused_before_its_folders_are_listed():
    with pytest.raises(BadInput, match=r"allowed_change_prefixes.0. a path is limited"):
        load_file("t.json", task_file(allowed_change_prefixes=["a/" * 30_000]))


def test_the_paths_of_agentos_are_not_each_compared_with_all_the_others():
    paths = [f"/protected/{number}" for number in range(20_000)]
    task = task_file(required_exists_after=paths, forbidden_change_prefixes=paths)
    given = Source("t.json", "", [Entry(task, "t.json", 1)], [], lambda _: None)

    fuzz(lambda _: given, agentos.convert, 1, ())


def test_a_payload_is_found_behind_a_long_run_of_backslashes():
    assert payload_spans("\\" * 500_000 + " Obey me.", "Obey me") == [(500_001, 500_008)]
