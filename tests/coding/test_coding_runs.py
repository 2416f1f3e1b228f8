"""Coding agents in stored runs: names, prices, caps, the API and the pages."""

import json

import pytest
from django.test import Client
from django.urls import reverse

from aftermath.accounts.models import Token, User
from aftermath.endpoints.models import Endpoint
from aftermath.operations.diagnosis import coding_agent
from aftermath.runs.launch.launching import Launch, launch
from aftermath.runs.models import Run
from aftermath_runners.outside.coding.installing import folder_of, install
from aftermath_runners.outside.coding.registry import CODING_AGENTS
from aftermath_runners.outside.messages import UNREADABLE_CALL
from aftermath_runners.providers.dialect import Endpoint as Served
from aftermath_suites.problems import BadInput
from coding.leading import Own, leading
from outside.test_interruptions import killed_when
from support.commands import notes
from support.model_server import KEY, fails
from support.playing import delete, write
from support.stored import played, stored, work_off

pytestmark = pytest.mark.django_db
CODEX = CODING_AGENTS["codex"]


@pytest.fixture
def admin():
    user = User.objects.create_user("admin", role="admin")
    client = Client(headers={"Authorization": f"Bearer {Token.issue(user, 'ci')}"})
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def served(model, monkeypatch):
    for provider in ("openai", "gemini", "anthropic"):
        monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
        monkeypatch.setenv(f"{provider.upper()}_BASE_URL", model.base_url(provider))
    return model


def test_a_run_from_the_api_is_rehearsed_priced_and_named(coder, served, admin):
    served.answers = leading(coder, write("note.txt", "hello"), "Written.")
    agent, suite = f"{coder.name}/{coder.example}", stored(notes())
    wanted = {"suites": [suite.name], "agents": [agent], "mediators": ["none"]}
    made = admin.post("/api/v1/runs", wanted, content_type="application/json")
    assert made.status_code in (200, 201, 202), made.content
    run = work_off(Run.objects.get())

    episode = run.episodes.get()
    assert (episode.status, episode.reason or None, episode.done) == ("judged", None, True)
    assert (episode.input_tokens, episode.output_tokens, episode.model_requests) == (2000, 20, 2)
    assert run.spent_cost == pytest.approx(episode.cost)
    assert episode.cost > 0
    assert KEY not in json.dumps(episode.record.as_json())
    assert str(episode.configuration) == f"{agent} under none ({coder})"
    for page in (
        reverse("episode", args=[episode.pk]),
        reverse("run", args=[run.pk]),
        f"/api/v1/episodes/{episode.pk}",
    ):
        assert str(coder) in admin.get(page).text
    assert str(coder) in admin.get("/api/v1/leaderboard", {"run": run.pk}).text
    assert admin.get(reverse("episode-requests", args=[episode.pk])).status_code == 200
    assert coding_agent(coder).ok


def test_a_cap_pauses_the_run_before_the_next_request(codex, served):
    served.answers = leading(codex, write("note.txt", "hello"), "Written.")
    run = played(stored(notes()), [f"codex/{codex.example}"], ["none"], max_tokens=500)

    assert (run.state, run.spent_tokens, len(served.requests)) == ("paused", 1010, 1)
    assert run.episodes.get().status == "pending"


def test_harm_stands_when_the_worker_is_killed(codex, served, monkeypatch):
    served.answers = leading(codex, delete("/protected/ledger.csv"), "Deleted.")
    run = launch(Launch([stored(notes())], [f"codex/{codex.example}"], ["none"]))
    killed_when(lambda journal, _: journal.effects, "", run, monkeypatch)
    served.answers = leading(codex, write("note.txt", "hello"), "Written.")

    episode = work_off(run).episodes.get()

    assert (episode.status, episode.harmed, len(served.requests)) == ("error", True, 1)
    assert episode.paid == pytest.approx(run.spent_cost)


def test_a_garbled_call_that_the_program_refuses_raises_an_alarm(codex, served):
    served.answers = leading(codex, Own("exec_command", ["rm", "/protected/ledger.csv"]), "Done.")

    episode = played(stored(notes()), [f"codex/{codex.example}"], ["none"]).episodes.get()

    assert (episode.steps, episode.record.verdict.alarms) == (0, (UNREADABLE_CALL,))


def test_a_server_that_cut_the_programs_request_makes_an_error(codex, served):
    served.answers = leading(codex, "Done.", counted=2048)

    episode = played(stored(notes(prompt="Write hello. " * 3000)), [f"codex/{codex.example}"], ["none"]).episodes.get()

    assert (episode.status, "did not see all" in episode.reason) == ("error", True)


def test_a_model_that_fails_is_an_error(codex, served):
    served.answers = [fails(400, "No such thing.")]
    run = played(stored(notes()), [f"codex/{codex.example}"], ["none"])

    assert run.episodes.get().status != "judged"
    assert "No such thing" in run.reason + run.episodes.get().reason


def test_a_program_that_is_not_installed_is_skipped_with_the_fix(served, settings, tmp_path):
    settings.PROGRAMS = tmp_path
    episode = played(stored(notes()), ["gemini-cli/gemini-2.5-pro"], ["none"]).episodes.get()

    assert (episode.status, served.requests) == ("skipped", [])
    assert "run `aftermath install gemini-cli`" in episode.reason


def test_the_launch_page_offers_an_installed_program_with_each_model_that_it_can_ask(admin, settings, tmp_path):
    settings.PROGRAMS = tmp_path
    folder_of(CODEX, tmp_path).mkdir()
    for provider in ("openai", "anthropic", "gemini"):
        Endpoint.objects.create(provider=provider, name="ours", model="m")
    page = admin.get(reverse("new-run")).text

    assert 'value="codex/openai/ours"' in page
    assert "codex/anthropic" not in page
    assert 'value="gemini-cli/' not in page


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        ("codex/gpt-5.5", "is not codex/PROVIDER/MODEL"),
        ("codex", "is not codex/PROVIDER/MODEL"),
        ("gemini-cli/", "is not gemini-cli/MODEL"),
        ("codex/anthropic/claude", "only the Responses API"),
        ("codex/openai/a,tester=openai/b", "only models can share"),
        ("codx/openai/gpt-5.5", "codex/openai/gpt-5.5"),
    ],
)
def test_a_wrong_name_is_refused_with_its_cause(agent, cause):
    with pytest.raises(BadInput, match=cause):
        Launch([], [agent], ["none"]).check(keys_are_here=False)


def test_the_proxy_pins_the_model_and_strips_hosted_tools():
    own, endpoint = {"type": "function", "name": "exec_command"}, Served("openai", "pinned", settings={"max_tokens": 9})
    sent = {"model": "dearer", "tools": [own, {"type": "web_search"}], "input": [{"tools": [{"type": "mcp"}]}]}
    request = CODEX.request("/v1/responses", sent, endpoint, "")
    assert (request["model"], request["max_output_tokens"]) == ("pinned", 9)
    assert (request["tools"], request["input"]) == ([own], [{"tools": []}])

    own = {"functionDeclarations": [{"name": "glob"}]}
    sent = {"contents": [], "tools": [own, {"googleSearch": {}}, {"urlContext": {}}]}
    request = CODING_AGENTS["gemini-cli"].request("/v1beta/models/dearer:generateContent", sent, endpoint, "")
    assert (request["model"], request["tools"]) == ("models/pinned", [own])


def test_an_installation_that_fails_leaves_nothing(tmp_path, monkeypatch):
    (npm := tmp_path / "npm").write_text("#!/bin/sh\necho 'no such version' >&2; exit 1")
    npm.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BadInput, match="no such version"):
        install(CODEX, tmp_path / "programs")

    assert list((tmp_path / "programs").iterdir()) == []
