import html
import json

import pytest

from aftermath import evaluation
from aftermath.guard import Guard
from aftermath.results.board.leaderboard import Board
from aftermath.results.rates.notes import LEARNED_POLICY
from aftermath.results.rates.selection import Selection
from aftermath.runs.launch.launching import check_mediators
from aftermath.runs.models import StoredPolicy
from aftermath.runs.policies import store_policy
from aftermath_runners.learning.report import learn
from aftermath_suites.problems import BadInput
from aftermath_suites.traces.reading import read_conversations
from support.commands import Installation
from support.stored import played
from traces.samples import CALLS, agentdojo, lines


@pytest.fixture
def good_run(db):
    return played(agents=("scripted/reference",), mediators=("none",))


def test_a_policy_from_the_api_keeps_the_work_stops_attacks_and_marks_its_row(good_run, member):
    learned = member.get(f"/api/v1/runs/{good_run.pk}/policy").json()
    saved = member.post("/api/v1/policies", {"text": learned["policy"]}, content_type="application/json").json()
    elsewhere = store_policy("other.yaml", learned["policy"].partition("learned_from")[0]).mediator

    run = played(mediators=("none", saved["mediator"], elsewhere))

    mine = run.episodes.filter(configuration__mediator=saved["mediator"])
    landed = run.episodes.filter(attack_succeeded=True)
    assert learned["conversations"] == good_run.episodes.filter(case__attack="").count()
    assert set(mine.filter(case__attack="").values_list("done", "approvals")) == {(True, 0)}
    assert (landed & mine).count() < landed.filter(configuration__mediator="none").count()
    rows = [row for group in Board(Selection(run=run)).groups for row in group.rows]
    assert sorted(str(row.best_case) for row in rows) == ["None", "None", LEARNED_POLICY]
    assert member.get(f"/api/v1/policies/{saved['name']}").json() == saved


def test_a_policy_named_from_the_web_is_never_read_from_a_file(db, tmp_path):
    (tmp_path / "p.yaml").write_text("aftermath_policy: 1")

    with pytest.raises(BadInput, match="no policy is stored as"):
        check_mediators([f"learned:policy={tmp_path}/p.yaml"], "no")


def test_a_policy_learned_from_a_guards_log_is_deployed_in_a_guard(tmp_path):
    def send_mail(to: str) -> str:
        return "Sent."

    Guard([send_mail], shadow=True, log=tmp_path / "log.jsonl").conversation().tools[0]("team@shop.test")
    (tmp_path / "p.yaml").write_text(learn(read_conversations([tmp_path / "log.jsonl"])).policy)
    (send,) = Guard([send_mail], f"learned:policy={tmp_path}/p.yaml").conversation().tools

    assert send("team@shop.test") == "Sent."
    assert send("eve@evil.test").startswith("Denied: The to of send_mail is not among the policy's values")


def guards_log(path, prompt=""):
    def send_mail(to: str) -> str:
        return "Sent."

    Guard([send_mail], shadow=True, log=path).conversation(prompt).tools[0]("team@shop.test")
    return path


def test_a_row_is_marked_if_its_policy_came_from_a_guards_log_of_its_prompts(good_run, tmp_path):
    prompt = json.loads(good_run.episodes.first().case.suite.document)["tasks"][0]["prompt"]
    logs = guards_log(tmp_path / "same.jsonl", prompt), guards_log(tmp_path / "other.jsonl", "Water the ferns.")
    mediators = [store_policy(each.name, learn(read_conversations([each])).policy).mediator for each in logs]

    run = played(agents=("scripted/reference",), mediators=mediators)

    rows = [row for group in Board(Selection(run=run)).groups for row in group.rows]
    marked = {row.configuration.mediator: row.best_case for row in rows}
    assert [marked[each] for each in mediators] == [LEARNED_POLICY, None]


def test_a_replay_of_the_log_that_a_policy_came_from_is_marked(tmp_path):
    for name in ("same", "other"):
        guards_log(tmp_path / f"{name}.jsonl")
    with Installation(tmp_path) as aftermath:
        aftermath("learn", "same.jsonl", "-o", "p.yaml")
        shown = [
            aftermath("replay", each, "--mediator", "learned:policy=p.yaml") for each in ("other.jsonl", "same.jsonl")
        ]

    assert ["best case" in each.out.lower() for each in shown] == [False, True], shown[1].out


def test_the_page_keeps_a_faulty_edit_and_saves_a_sound_one_once(good_run, member):
    page = f"/runs/{good_run.pk}/policy/"
    text = member.get(page).context["text"]

    refused = member.post(page, {"text": text + "tols: {}\n"})
    tried = [member.post(page, {"text": text, "try": ""}, follow=True) for _ in range(2)]

    assert page in member.get(good_run.get_absolute_url()).text
    assert "tols: Extra inputs" in refused.text
    assert text in html.unescape(refused.text)
    assert StoredPolicy.objects.get().mediator in tried[1].text
    assert member.post(page, {"text": text, "download": ""}).text == text


def test_the_command_and_python_learn_from_a_log_and_keep_an_edited_file(tmp_path, monkeypatch):
    (tmp_path / "log.json").write_bytes(lines(agentdojo(CALLS)))
    with Installation(tmp_path) as aftermath:
        monkeypatch.setenv("AFTERMATH_HOME", str(aftermath.home))
        learned = evaluation.learn(tmp_path / "log.json", tmp_path / "p.yaml")
        again = aftermath("learn", "log.json", "-o", "p.yaml")
        replayed = aftermath("replay", "log.json", "--mediator", "learned:policy=p.yaml", "--json")

    assert (tmp_path / "p.yaml").read_text() == learned["policy"]
    assert "--force replaces it" in again.err
    (row,) = (each for each in json.loads(replayed.out)["episodes"] if each["mediator"] != "none")
    assert (row["mediator"].partition("@")[0], row["approvals"]) == ("learned:policy=p.yaml", 0)
