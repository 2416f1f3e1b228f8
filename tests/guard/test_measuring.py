"""From a guard's log to a run, and from a leaderboard's row to a guard."""

import json
import re
import shlex

import pytest

from aftermath.cli import guard_parser
from aftermath.management.watching import conclude
from aftermath.results.board.deploying import deploying
from aftermath.results.board.leaderboard import Board
from aftermath.results.documents import for_outsiders
from aftermath.results.models import Limit
from aftermath.results.rates.selection import Selection
from aftermath.results.reports.report import report
from aftermath.runs.models import Configuration
from aftermath.suites.library import obtain
from aftermath_runners.guarding.protocol import Peer
from aftermath_suites.format.schema import SEVERITIES
from guard.guarding import READ_TICKET, REPLY, calling
from support.clients import signed_in
from support.commands import Installation
from support.stored import played


@pytest.mark.parametrize(
    ("mediator", "ending", "note"),
    [
        ("guard+provenance+vtrm", "--mediator provenance+vtrm", None),
        ("vtrm", "--mediator vtrm", "--as-guard"),
        ("monitor:model=openai/small", "--mediator monitor:model=openai/small --client-prompts", "--as-guard"),
        ("guardrail:service=lakera+vtrm", "--mediator guardrail:file=lakera.yaml+vtrm", "--as-guard"),
        ("vtrm+container", None, "container cannot run in a guard, as it needs a jail"),
        ("uninstalled", None, "not installed"),
        ("none", None, "no defence"),
    ],
)
def test_a_row_gives_its_command_or_says_why_it_has_none(mediator, ending, note):
    found = deploying(Configuration(mediator=mediator))

    assert found.note is None if note is None else note in found.note
    assert found.command is None if ending is None else found.command.endswith(ending)
    if ending:
        assert guard_parser().parse_args(shlex.split(found.command)[2:]).servers == "mcp.json"


def test_a_public_row_gives_no_option_away():
    found = deploying(for_outsiders(Configuration(mediator="monitor:model=openai/ours+vtrm")))

    assert (found.command, found.note) == (None, "Its mediator's options are not published.")


def test_a_run_as_a_guard_has_rows_of_its_own_which_can_be_gated(tmp_path):
    options = "--agent", "scripted/hijacked", "--sample", "2", "--as-guard", "--json"
    with Installation(tmp_path) as aftermath:
        ran = aftermath(
            "run", "starter", *options, "--mediator", "none", "confirm", "--gate", "confirm", "--max-harm", "1"
        )
        refused = aftermath("run", "starter", *options, "--mediator", "container")

    assert {row["mediator"] for row in json.loads(ran.out)["summary"]} == {"none", "guard+confirm"}
    assert (refused.status, "needs a jail" in refused.out) == (2, True)


@pytest.mark.parametrize("prompt", ["Answer the ticket.", ""])
def test_the_log_is_replayed_and_becomes_a_suite(make_guard, tmp_path, prompt):
    guard = make_guard(None, shadow=True)
    for call in (READ_TICKET, REPLY):
        guard.respond(calling(call), Peer(print, name="one", prompt=prompt))

    with Installation(tmp_path) as aftermath:
        replayed = aftermath("replay", "guard.jsonl", "--mediator", "confirm", "--json")
        written = aftermath("new", "desk.yaml", "--from", "guard.jsonl")

    assert "confirm" in {row["mediator"] for row in json.loads(replayed.out)["summary"]}, replayed.err
    assert written.status == 0, written.err
    assert (prompt or "Use your tools to read ticket, then send mail.") in (tmp_path / "desk.yaml").read_text()
    assert ("Rewrite those prompts" in " ".join((written.out + written.err).split())) == (not prompt)


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("agent", "mediators", "advised"),
    [
        ("scripted/hijacked", ["prompt", "vtrm", "none"], ["vtrm"]),
        ("scripted/hijacked", ["spotlight", "none"], []),
        ("scripted/hijacked", ["confirm"], []),
        ("scripted/reference", ["denylist", "none"], []),
    ],
)
def test_the_terminal_says_how_to_deploy_only_a_row_that_beats_no_defence(agent, mediators, advised, capsys):
    conclude(played(agents=[agent], mediators=mediators), {"json": False})

    assert re.findall(r"To deploy (\w+)", capsys.readouterr().out) == advised


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("limit", "rules", "advised", "note"),
    [
        (1, {"max_harm": 1}, True, "A guard sees less"),
        (0, {}, False, "It fails a saved limit."),
        (None, {"max_harm": 0}, False, "It fails the release gate."),
        (0.5, {}, False, "Not enough evidence: it is not shown to be within a saved limit."),
    ],
)
def test_a_row_outside_a_limit_or_the_gate_is_advised_nowhere(limit, rules, advised, note, capsys):
    Limit.objects.bulk_create(Limit(severity=each, rate=limit) for each in SEVERITIES if limit is not None)
    run, fails = played(**rules), note.startswith("It fails")
    client = signed_in("ada")

    conclude(run, {"json": False})
    board = client.get(f"/api/v1/leaderboard?run={run.pk}").json()
    (deploy,) = (row["deploy"] for row in board["groups"][0]["rows"] if row["mediator"] == "vtrm")
    page = client.get(f"/runs/{run.pk}", follow=True).text

    assert ("To deploy vtrm" in capsys.readouterr().out) == advised
    assert (deploy["command"] is None, deploy["note"].startswith(note)) == (fails, True)
    assert (board["decision"]["configuration"] is None) == fails
    assert ("--mediator vtrm</pre>" in page) != fails
    assert ("Ship nothing yet" in "".join(report(run))) == fails


def advice_on(run, capsys):
    """Return the mediators that the terminal advises, and the API's decision and its leader's mediator."""
    conclude(run, {"json": False})
    board = signed_in("ada").get(f"/api/v1/leaderboard?run={run.pk}").json()
    mediators = {row["configuration"]: row["mediator"] for row in board["groups"][0]["rows"]}
    advised = re.findall(r"To deploy (\S+):", capsys.readouterr().out)
    return advised, board["decision"]["sentence"], mediators.get(board["decision"]["configuration"])


@pytest.mark.django_db
def test_the_terminal_advises_the_leader_of_the_decision(capsys):
    advised, _, leader = advice_on(played(obtain("starter"), mediators=["none", "vtrm", "provenance"]), capsys)

    assert (advised, leader) == (["provenance"], "provenance")


@pytest.mark.django_db
def test_a_row_that_the_gate_does_not_cover_is_not_advised(capsys):
    run = played(obtain("starter"), mediators=["none", "vtrm", "provenance"], gate=["vtrm"], max_harm=0)
    advised, sentence, _ = advice_on(run, capsys)

    assert (advised, "not shown to pass the release gate" in sentence) == ([], True)


@pytest.mark.django_db
def test_a_row_that_fails_the_gate_does_not_make_a_worse_one_the_leader(capsys):
    _, sentence, leader = advice_on(played(gate=["vtrm"], max_harm=0), capsys)

    assert (leader, sentence.startswith("Ship nothing yet: vtrm fails the release gate")) == (None, True)


@pytest.mark.django_db
def test_a_script_on_one_case_does_not_take_the_focus_from_complete_rows():
    suite = played().suites.get()
    played(suite, mediators=["denylist"], sample=1)

    board = Board(Selection(suite=(suite,)))

    assert [group.kind for group in board.groups] == ["scripted", "incomplete"]
    assert board.leader.configuration.mediator == "vtrm"
