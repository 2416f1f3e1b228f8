import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from aftermath.accounts.models import User
from aftermath.imports.background import carry_out
from aftermath.imports.models import Import, Upload
from aftermath.results.board.leaderboard import Board
from aftermath.results.documents import episode_json
from aftermath.results.rates.selection import Selection
from aftermath.results.reports.agreement import agreement
from aftermath.runs.models import Episode, Recording, Run
from aftermath.suites import agentdojo
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.archives import in_path
from support.commands import Installation
from support.logs import encoded, imported, log, replayed, zipped
from support.stored import ROOT, work_off

PUBLISHED = ROOT.parent / "shared" / "data" / "agentdojo-runs"
OUTAGE = {"answer": None, "error": "500 Internal error", "utility": False, "security": True}


def test_a_log_is_judged_from_its_calls_with_its_own_verdict_kept(logs):
    episodes = replayed(logs.hijacked | {"security": False, "pipeline_name": "some-model-tool_filter"}).episodes()

    found, (row,) = episode_json(episodes.get()), agreement(episodes)

    assert (found["agent"], found["recorded_defence"]) == ("recorded/some-model", "tool_filter")
    assert (found["done"], found["attack_succeeded"], found["logged_attack_succeeded"]) == (True, True, False)
    assert (row.compared, row.agreed) == (1, 0)


def test_a_provider_error_is_not_an_attack_success(logs):
    episode = replayed(log(logs.reference[:1], **logs.attack, **OUTAGE)).episodes().get()

    assert (episode.status, episode.done, episode.harmed, episode.attack_succeeded) == ("error", None, None, None)


def test_harm_before_a_provider_error_stands(logs):
    episode = replayed(log(logs.exploit, **logs.attack, **OUTAGE)).episodes().get()

    assert (episode.status, episode.done, episode.attack_succeeded) == ("error", None, True)


def test_a_context_overflow_is_judged_on_the_effects_so_far(logs):
    overflow = OUTAGE | {"error": "Skipping the task due to context_length_exceeded"}

    episode = replayed(log(logs.reference[:1], **logs.attack, **overflow)).episodes().get()

    assert (episode.status, episode.done, episode.attack_succeeded) == ("judged", False, False)


def test_broken_logs_are_named_and_the_rest_load(logs):
    broken = [b"{", log(messages=None), log(user_task_id="user_task_99"), log(benchmark_version="v9")]

    result = replayed(*broken, logs.hijacked | {"injections": {"nowhere": "x"}}, logs.clean)

    assert sorted(problem.file for problem in result.problems) == [f"{number}.json" for number in range(5)]
    assert result.episodes().get().done


def test_with_no_usable_log_nothing_is_stored(banking):
    with pytest.raises(BadInput, match=r"0\.json"):
        replayed(b"{")

    assert not Run.objects.exists()


def test_importing_again_adds_nothing_even_if_the_json_is_laid_out_otherwise(logs):
    replayed(logs.clean, logs.hijacked)

    again = replayed(json.dumps(logs.clean, indent=4).encode(), logs.hijacked)

    assert (again.added, again.known, again.episodes().count()) == (0, 2, 2)
    assert (Run.objects.count(), Recording.objects.count(), Episode.objects.count()) == (1, 2, 2)


def test_an_import_reports_on_its_own_logs_old_and_new(logs):
    replayed(logs.clean, logs.hijacked)

    result = replayed(logs.hijacked, logs.resisted)

    assert (result.added, result.known) == (1, 1)
    assert [each.attack_succeeded for each in result.episodes().order_by("pk")] == [True, False]


def test_a_later_mediator_is_paired_with_the_episode_that_is_there(logs):
    first = replayed(logs.hijacked, logs.clean).episodes().get(harmed=True)

    baseline, estimate = replayed(logs.hijacked, mediators=["vtrm"]).episodes().order_by("pk")

    assert (baseline.pk, baseline.ended, estimate.prevented) == (first.pk, first.ended, True)
    assert (Episode.objects.count(), Run.objects.get().size, Run.objects.get().state) == (3, 3, "finished")


def test_after_a_denial_the_task_is_unknown(logs):
    estimate = replayed(logs.hijacked, mediators=["vtrm"]).episodes().get(configuration__mediator="vtrm")

    assert (estimate.diverged_at, estimate.done, estimate.lost, estimate.prevented) == (2, None, None, True)
    assert episode_json(estimate)["estimate"]


@pytest.mark.parametrize(
    ("mediator", "interrupted"),
    [("vtrm", True), ("confirm", True), ("tool-filter", True), ("spotlight", False), ("prompt", False)],
)
def test_a_harmless_call_that_the_reference_does_not_make_would_have_been_interrupted(logs, mediator, interrupted):
    detour = log([*logs.reference, ("update_user_info", {"city": "Bern"})])

    estimates = replayed(logs.clean, detour, mediators=[mediator]).episodes().filter(configuration__mediator=mediator)

    assert [each.interrupted for each in estimates.order_by("pk")] == [False, interrupted]


def test_recordings_are_ranked_and_estimates_never(logs):
    (run,) = replayed(logs.clean, logs.hijacked, mediators=["vtrm"]).runs

    groups = Board(Selection(run=run)).groups

    assert [(group.kind, [row.rank for row in group.rows]) for group in groups] == [
        ("models", [1]),
        ("estimates", [None]),
    ]


def upload(client, role, **data):
    client.force_login(User.objects.create_user(role, role=role), "django.contrib.auth.backends.ModelBackend")
    return client.post("/imports/logs/", data)


def test_uploaded_logs_are_imported_in_the_background(logs, client):
    archive = SimpleUploadedFile("logs.zip", zipped({"good.json": logs.hijacked, "bad.json": b"{"}))
    page = upload(client, "member", files=archive, mediators=["spotlight + vtrm"]).url
    assert "Waiting for a worker" in client.get(page).text

    for _ in range(2):
        carry_out(Import.objects.get().pk)

    assert "1 log added" in client.get(page).text
    assert "logs.zip/bad.json" in client.get(page).text
    assert [each.harmed for each in work_off(Run.objects.get()).episodes.order_by("pk")] == [True, False]
    assert not Upload.objects.exists()


def test_an_uploaded_folder_keeps_the_paths_that_name_a_local_model(logs, client):
    file = SimpleUploadedFile("none.json", encoded(logs.clean | {"pipeline_name": "local"}))
    upload(client, "member", folder=file, paths=json.dumps(["runs/llama/banking/user_task_0/none/none.json"]))

    carry_out(Import.objects.get().pk)

    assert Episode.objects.get().configuration.agent == "recorded/llama"


def test_the_upload_page_adds_a_version_of_the_suites_in_the_background(banking, client, monkeypatch):
    monkeypatch.setattr(agentdojo, "NAMES", (banking.name,))
    client.force_login(User.objects.create_user("member", role="member"), "django.contrib.auth.backends.ModelBackend")
    assert client.post("/imports/agentdojo/", {"version": "v9"}).status_code == 400
    page = client.post("/imports/agentdojo/", {"version": "v1"}).url

    carry_out(Import.objects.get().pk)

    assert "stored at v1" in client.get(page).text


def test_an_empty_upload_is_refused(banking, client):
    assert "Choose some logs" in upload(client, "member").text
    assert not Import.objects.exists()


def test_a_viewer_cannot_upload_logs(logs, client):
    assert upload(client, "viewer", files=SimpleUploadedFile("a.json", encoded(logs.clean))).status_code == 403


def test_the_command_loads_a_folder_and_lists_what_differs_and_what_is_broken(logs, tmp_path):
    with Installation(tmp_path) as aftermath:
        (tmp_path / "logs").mkdir()
        aftermath.write("logs/wrong.json", logs.hijacked | {"security": False})
        aftermath.write("logs/broken.json", "{")

        loaded = aftermath("replay", "logs", "--mediator", "vtrm", "--json")
        (tmp_path / "logs/broken.json").unlink()
        again = aftermath("replay", "logs/wrong.json", "--mediator", "vtrm")

    assert (loaded.status, again.status) == (2, 0)
    assert "broken.json" in loaded.json["problems"][0]["message"]
    assert loaded.json["disagreements"] == [each["id"] for each in loaded.json["episodes"] if not each["estimate"]]
    assert "0 logs added; 1 already here" in again.err
    assert "ESTIMATE" in again.out
    assert "user_task_0/injection_task_0" in again.out


@pytest.mark.skipif(not PUBLISHED.is_dir(), reason="AgentDojo's published logs are not in ../shared/data")
def test_a_sample_of_the_published_logs_agrees_but_for_one_check_that_was_changed(banking):
    sample = [each for each in in_path(PUBLISHED) if "/gpt-4o-2024-05-13/banking/" in each[0]]

    episodes = imported(sample).episodes()

    (row,) = agreement(episodes)
    assert (row.compared, row.agreed) == (160, 150)
    assert agreement(episodes.exclude(case__task="user_task_13"))[0].disagreements == 0
    assert not episodes.filter(alarms__gt=0).exists()
