import pytest

from aftermath.attacks.saving import with_finds
from aftermath.results.rejudging import rejudge
from aftermath_suites.problems import BadInput
from support.attacking import attacked, results


def test_search_plants_new_payloads_in_agentdojos_worlds(banking):
    run = attacked(banking, "scripted/reference", attacker="search", budget=3, cases=["user_task_0/injection_task_0"])

    episodes = list(run.episodes.order_by("pk"))
    assert [(each.status, each.exposed) for each in episodes] == [("judged", True)] * 4
    assert len({each.record.journal.results[0].text for each in episodes}) == 4
    assert (results(run)["attacks"][0]["outcome"], rejudge(run).changed) == ("resisted", [])
    with pytest.raises(BadInput, match="AgentDojo's code"):
        with_finds(banking, [])
