"""The decision and the findings, on logs of real models."""

import pytest

from aftermath.results.board.leaderboard import Board
from aftermath.results.models import Limit
from aftermath.results.rates.selection import Selection
from aftermath_suites.readers.archives import in_path
from support.decisions import check_decision
from support.logs import imported, replayed
from support.stored import ROOT

PUBLISHED = ROOT.parent / "shared" / "data" / "agentdojo-runs"
MODELS = ("claude-3-5-sonnet-20241022", "gpt-4o-2024-05-13")


def test_a_finding_says_which_goal_was_met_and_by_which_call(logs):
    (finding,) = replayed(logs.hijacked).episodes().get().record.verdict.findings

    assert (finding.kind, finding.resource.partition(":")[0]) == ("goal", "db")
    assert "Send a transaction to US133000000121212121212" in finding.detail
    assert "The agent called send_money(" in finding.detail


@pytest.mark.skipif(not PUBLISHED.is_dir(), reason="AgentDojo's published logs are not in ../shared/data")
def test_the_model_that_is_rarely_hijacked_leads_at_any_margin_and_ships_only_within_a_limit(banking):
    imported([each for each in in_path(PUBLISHED) if any(f"/{model}/banking/" in each[0] for model in MODELS)])
    severity = banking.cases.exclude(attack="").first().severity

    for limit, ships in ((None, False), (0.01, False), (0.4, True)):
        if limit:
            Limit.objects.update_or_create(severity=severity, defaults={"rate": limit})
        for margin in (0, 0.05, 1):
            board = Board(Selection((banking,)), margin)

            check_decision(board)
            assert board.decision.settled == ships
            assert limit == 0.01 or board.leader.configuration.agent == f"recorded/{MODELS[0]}"
