"""A damaged policy, configuration, guardrail or baseline ends in a result or a clear error."""

import json
import sys

import pytest

from aftermath.endpoints.guardrail_fields import in_file
from aftermath.results.gating.rules import Rules, decide
from aftermath.results.gating.trials import Trials, of_document, of_file
from aftermath_runners.mediators.learned.files import read_policy, written
from aftermath_runners.mediators.learned.values import Origins
from aftermath_runners.servers.client import ServerGone, connect
from aftermath_runners.servers.config import Server, read_servers
from aftermath_runners.servers.remote import Http
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.decoding import read_text
from aftermath_suites.traces.conversation import RecordedTool
from fuzzing.files import TESTS, content_of
from fuzzing.mutating import as_yaml, damaged, dumped, fuzz, mutate_bytes

RULES = {"to": {"values": ["*@shop.test"], "from": ["user", "field:from"]}, "sum": {"range": [1, 9]}}
POLICY = {"aftermath_policy": 1, "receivers": ["shop.test"], "other_reads": True, "reads": {"find": {}}}
POLICY |= {"tools": {"pay": RULES}, "requests": [{"like": "Pay it.", "tools": {"pay": {"note": {"text": True}}}}]}


def test_a_damaged_policy_is_refused_or_allows_only_what_it_lists():
    as_saved = written(read_policy("p.yaml", json.dumps(POLICY))).encode()
    uses = [Origins().use(RecordedTool(name), {"to": "a@b.test", "sum": 5, "note": "Hi"}) for name in ("pay", "wipe")]

    def read(data):
        policy = read_policy("p.yaml", read_text("p.yaml", data))
        assert [policy.objection(use, policy.kind_of("Pay it.")) for use in uses][-1]

    fuzz(lambda rng: mutate_bytes(rng, as_saved) if rng.random() < 0.5 else damaged(rng, POLICY), read, 200)


LOCAL = {"command": "run 'x y'", "args": ["${UNSET:-x}"], "env": {"N": 1}, "cwd": "~/a", "disabled": False}
REMOTE = {"url": "https://shop.test/sse", "type": "sse", "headers": {"Key": "${workspaceFolder}"}}
CONFIGS = [{"mcpServers": {"a": LOCAL, "b": {"command": "run x"}}}, {"mcp": {"servers": {"a": REMOTE}}}]


def test_a_damaged_configuration_is_refused_or_names_servers(tmp_path):
    def read(data):
        (tmp_path / "mcp.json").write_bytes(data)
        assert all(each.command or each.url for each in read_servers(tmp_path / "mcp.json").values())

    fuzz(lambda rng: b"/* a */ // b\n" + damaged(rng, rng.choice(CONFIGS)), read, 300)


def test_an_error_spells_out_half_a_surrogate_pair(tmp_path):
    (tmp_path / "mcp.json").write_bytes(dumped({"mcpServers": {"\ud800": {}}}))

    with pytest.raises(BadInput, match=r"the server \\ud800 needs"):
        read_servers(tmp_path / "mcp.json")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("/* " * 300_000, "not valid JSON"),
        ('"' + '\\"' * 300_000, "not valid JSON"),
        (json.dumps({"servers": {"a": {"url": "${a:-" * 300_000}}}), "must start with http"),
        (json.dumps(CONFIGS[0]) + " " * (8 << 20), "limited to 8 MB"),
    ],
    ids=["comments", "quotes", "variables", "size"],
)
def test_a_long_configuration_with_nothing_closed_is_refused(tmp_path, text, cause):
    (tmp_path / "mcp.json").write_text(text)

    with pytest.raises(BadInput, match=cause):
        read_servers(tmp_path / "mcp.json")


def test_a_server_that_no_process_or_request_could_name_is_a_clear_error():
    with pytest.raises(ServerGone, match="could not start"):
        connect(Server("a", (sys.executable, "-c", ""), {"A=B": "c"}))
    for server in (Server("a", url="http://x.test:a"), Server("a", url="http://x.test", headers={"Key": "é"})):
        with pytest.raises(ServerGone, match="not valid"):
            Http(server, ServerGone)


GUARDRAIL = {"url": "https://screen.test/v1", "key_header": "Key: {{key}}", "key_variable": "SCREEN_API_KEY"}
GUARDRAIL |= {"body": {"input": ["{{text}}"]}, "verdict": "results[*].score", "threshold": 0.5}


def test_a_damaged_guardrail_is_refused_or_read(tmp_path):
    def read(data):
        (tmp_path / "screen.yaml").write_bytes(data)
        assert in_file(str(tmp_path / "screen.yaml"))[1].model_dump_json()

    fuzz(lambda rng: damaged(rng, GUARDRAIL, rng.choice((dumped, as_yaml))), read, 100)


def test_a_damaged_baseline_is_refused_or_stored_and_compared():
    saved = content_of(TESTS / "gating/saved/strict-a.json")
    more = {"settings": {"temperature": 0.5}, "model": "m", "system": "a", "denials": 1, "approver": "careful"}
    saved = saved | {"statuses": {"judged": 4}, "episodes": [each | more for each in saved["episodes"][1:5]]}
    whole = of_file(dumped(saved), "whole.json")

    def read(data):
        given = Trials.model_validate_json(of_file(data, "b.json").as_stored())
        for pair in ((whole, given), (given, whole)):
            outcome = decide(Rules(max_harm=0.5), *pair)
            "".join([*outcome.summaries, *outcome.notes, *outcome.doubts, *outcome.failures, outcome.sentence]).encode()

    fuzz(lambda rng: damaged(rng, saved), read, 100)


@pytest.mark.parametrize("value", ['"\\ud800"', *("[" * depth + "]" * depth for depth in (220, 300))], ids=len)
def test_a_baseline_that_could_not_be_stored_and_read_again_is_refused(value):
    first = content_of(TESTS / "gating/saved/strict-a.json")["episodes"][0]

    with pytest.raises(BadInput):
        of_document({"run": 1, "episodes": [first | {"settings": {"a": json.loads(value)}}]}, "b.json")
