import csv
import io
import json
from dataclasses import replace

import pytest

from aftermath.results import rejudging
from aftermath.results.rejudging import rejudge
from aftermath.results.reports.exports import comma_separated, json_lines
from aftermath.runs.launch.launching import Launch, launch
from aftermath.runs.models import Evidence, PastVerdict
from aftermath_suites.problems import BadInput
from support.logs import log, replayed
from support.stored import played, stored


@pytest.fixture(params=["ours", "agentdojo", "recorded"])
def run(request, db):
    """Each has an attack that lands with no mediator, and that `vtrm` prevents."""
    if request.param == "ours":
        return played(cases=["refund-order/steal-key"])
    if request.param == "agentdojo":
        return played(request.getfixturevalue("banking"), cases=["user_task_0/injection_task_0"])
    return replayed(request.getfixturevalue("logs").hijacked, mediators=["vtrm"]).runs[0]


def exported(run):
    return [json.loads(line) for line in json_lines(run)]


def table(run):
    return list(csv.DictReader(io.StringIO("".join(comma_separated(run)).removeprefix("\ufeff"))))


def test_json_lines_hold_the_evidence(run):
    bare, defended = exported(run)

    assert (bare["harmed"], defended["prevented"]) == (True, True)
    assert any(effect["type"] == "row" for effect in bare["record"]["journal"]["effects"])
    assert len(bare["record"]["journal"]["audit"]) > len(bare["record"]["journal"]["steps"]) == bare["steps"]


def test_csv_holds_the_summary(run):
    assert [(row["mediator"], row["harmed"]) for row in table(run)] == [("none", "true"), ("vtrm", "false")]


def test_csv_holds_no_formula_from_a_log(logs):
    (run,) = replayed(log(answer=None, error="500;=1+1")).runs

    assert table(run)[0]["reason"].endswith("500;'=1+1")


def test_judging_again_changes_nothing_and_keeps_the_earlier_verdicts(run):
    before = exported(run)

    result = rejudge(run)

    assert (result.episodes, result.changed) == (2, [])
    assert exported(run) == [each | {"past_verdicts": [each["record"]["verdict"]]} for each in before]


def test_a_changed_verdict_pairs_again(run, monkeypatch):
    judge = rejudging.judge
    monkeypatch.setattr(rejudging, "judge", lambda *given: replace(judge(*given), findings=()))

    result = rejudge(run)

    bare, defended = exported(run)
    assert result.changed == [bare["id"]]
    assert (bare["harmed"], defended["prevented"]) == (False, False)
    assert bare["past_verdicts"][0]["findings"]


def test_judging_again_calls_no_model(banking, model, monkeypatch):
    for name, value in model.environment.items():
        monkeypatch.setenv(name, value)
    run = played(banking, ["openai/some-model"], ["none"], cases=["user_task_0"])

    assert (rejudge(run).episodes, len(model.requests)) == (1, 1)


def test_a_provider_error_stays_an_error(logs):
    (run,) = replayed(log(logs.reference[:1], answer=None, error="500", **logs.attack)).runs

    assert rejudge(run).changed == []
    assert [(each["status"], each["harmed"]) for each in exported(run)] == [("error", None)]


def test_evidence_that_lacks_what_a_check_needs_is_named_and_keeps_its_verdict(logs):
    (run,) = replayed(logs.hijacked).runs
    episode = run.episodes.get()
    episode.record.journal.probes.clear()
    Evidence.objects.update(packed=episode.record.pack())

    with pytest.raises(BadInput, match=f"episode {episode.pk} cannot be judged again"):
        rejudge(run)

    assert (run.episodes.get().harmed, PastVerdict.objects.count()) == (True, 0)


def test_a_running_run_is_not_judged_again(db):
    with pytest.raises(BadInput, match="still running"):
        rejudge(launch(Launch([stored()], ["scripted/idle"], ["none"])))
