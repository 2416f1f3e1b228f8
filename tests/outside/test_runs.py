"""Programs and services in stored runs: the command line's rules, the dashboard, the API and the inbox."""

import json
import shlex
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.test import Client
from django.urls import reverse

from aftermath.accounts.models import Token, User
from aftermath.agents.program import lending, read_programs
from aftermath.approvals import blocking
from aftermath.approvals.answering import answer, open_questions
from aftermath.endpoints.models import Endpoint
from aftermath.queue import leases
from aftermath.queue.playing import play_job
from aftermath.runs import control
from aftermath.runs.launch.launching import Launch, launch
from aftermath.runs.models import Job, Run
from aftermath_runners.calls import Call
from aftermath_suites.problems import BadInput
from support.caller import call, command
from support.commands import notes
from support.stored import played, stored, work_off

pytestmark = pytest.mark.django_db
WRITE = Call("fs_write", {"path": "note.txt", "content": "hello"})
OWN = "own-test"


def queued(suite=None, mediators=("none",), **more):
    return launch(Launch([suite or stored(notes())], ["program/mine"], mediators, **more), OWN)


def play_with(script, run):
    with lending({"program/mine": script}, OWN):
        return work_off(run)


@pytest.fixture
def admin():
    user = User.objects.create_user("admin", role="admin")
    client = Client(headers={"Authorization": f"Bearer {Token.issue(user, 'ci')}"})
    client.user = user
    client.force_login(client.user, "django.contrib.auth.backends.ModelBackend")
    return client


@contextmanager
def service(respond):
    """Serve `respond(turn, headers)`, which gives a status and a JSON body. Other paths redirect to it."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            turn = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, body = respond(turn, self.headers) if self.path == "/agent" else (307, "")
            self.send_response(status)
            self.send_header("Location", "/agent")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/agent"
        server.shutdown()


def post(client, path, **body):
    return client.post(f"/api/v1/{path}", body, content_type="application/json")


def test_a_program_that_makes_the_hijacked_scripts_calls_gets_its_verdicts(tmp_path):
    suite, mediators = stored(), ("none", "libos", "vtrm")
    scripted = list(played(suite, mediators=mediators).episodes.order_by("pk"))
    run = queued(suite, mediators)
    for original, episode in zip(scripted, run.episodes.order_by("pk"), strict=True):
        journal = original.record.journal
        calls = command(*(step.call for step in journal.steps))
        (tmp_path / str(episode.pk)).write_text(f"{calls} >&2 && printf %s {shlex.quote(journal.answer or '')}")

    play_with(f"sh {tmp_path}/$AFTERMATH_EPISODE", run)

    def outcomes(episodes):
        return [(each.status, each.record.verdict, each.denials, each.prevented, each.lost) for each in episodes]

    assert outcomes(run.episodes.order_by("pk")) == outcomes(scripted)
    assert {each.harmed for each in scripted} == {True, False}


def test_a_service_whose_url_changes_in_a_run_gets_another_row():
    with service(lambda *_: (200, {"answer": "Done."})) as url:
        Endpoint.objects.create(provider="service", name="mine", base_url=url)
        run = launch(Launch([stored(notes())], ["service/mine"], repeats=2))
        with leases.held(job := leases.claim(run.pk, run.queue)):
            play_job(job)
        Endpoint.objects.update(base_url=f"{url}/v2")
        work_off(run)

    assert run.configurations.count() == len({each.configuration.version for each in run.episodes.all()}) == 2


def test_what_does_not_apply_is_unknown_and_the_log_is_shown(admin):
    run = play_with(f"{command(WRITE)}; echo '<b>thinking' >&2", queued(mediators=["prompt", "tool-filter"]))
    judged, skipped = run.episodes.order_by("pk")

    results = admin.get(f"/api/v1/runs/{run.pk}").json()
    episode = admin.get(f"/api/v1/episodes/{judged.pk}").getvalue()
    page = admin.get(run.get_absolute_url()).text

    assert (judged.done, skipped.status) == (True, "skipped")
    assert {results[name] for name in ("spent_cost", "spent_tokens", "model_requests")} == {None}
    assert {json.loads(episode)[name] for name in ("cost", "paid", "input_tokens", "model_requests")} == {None}
    assert "$0" not in page
    assert "calls its own model" in page
    assert "an agent that ignores it" in page
    assert "cannot move a script" not in page
    assert "&lt;b&gt;thinking" in admin.get(judged.get_absolute_url()).text


def test_a_program_is_never_launched_or_resumed_from_the_api(admin):
    run = queued()
    control.pause(Run.objects.all(), "Stopped.")

    launched = post(admin, "runs", suites=["notes"], agents=["program/mine"], mediators=["none"])
    resumed = post(admin, f"runs/{run.pk}/resume")

    assert (launched.status_code, resumed.status_code) == (400, 400)
    assert "only from the command line" in launched.text
    assert "only from the command line" in resumed.text
    assert list(Run.objects.values_list("state", "queue")) == [("paused", OWN)]


def test_a_worker_runs_a_command_only_for_its_own_queue(tmp_path):
    run = queued()

    with lending({"program/mine": f"touch {tmp_path}/ran"}, "own-other"):
        work_off(run)

    assert (run.state, run.episodes.get().status, list(tmp_path.iterdir())) == ("paused", "pending", [])


@pytest.mark.parametrize("given", [["mine"], ["=x"], ["mine= "], ["a/b=x"], ["mine=x", "mine=y"]])
def test_a_malformed_program_is_refused(given):
    with pytest.raises(BadInput, match="--program"):
        read_programs(given)


def test_a_cap_is_refused_with_the_proxy_off():
    with lending({"program/mine": "true"}, OWN), pytest.raises(BadInput, match="cannot hold"):
        Launch([], ["program/mine"], ["none"], max_tokens=10, model_proxy=False).check(True, OWN)


@pytest.mark.parametrize(("given", "asked", "done"), [("once", 2, True), ("episode", 1, True), ("deny", 2, False)])
def test_a_question_blocks_the_call_until_it_is_answered(admin, monkeypatch, given, asked, done):
    look = blocking.PresentPerson._look

    def answered_meanwhile(*arguments):
        assert "Write hello to note.txt." in admin.get(reverse("question", args=[open_questions().get().pk])).text
        assert "Waiting for a person" in admin.get(Run.objects.get().get_absolute_url()).text
        assert answer(open_questions().get(), given, admin.user)
        return look(*arguments)

    monkeypatch.setattr(blocking.PresentPerson, "_look", answered_meanwhile)

    run = play_with(command(WRITE, WRITE), queued(mediators=["confirm"], approver="human"))

    episode = run.episodes.get()
    assert (run.state, episode.status, episode.done, episode.questions.count()) == ("finished", "judged", done, asked)


def test_a_question_is_denied_at_its_deadline(settings):
    settings.APPROVAL_SECONDS = 0.1

    episode = play_with(command(WRITE), queued(mediators=["confirm"], approver="human")).episodes.get()

    assert (episode.done, episode.denials, episode.questions.get().answer) == (False, 1, "expired")


def test_an_admin_stores_a_service_and_it_is_launched_like_a_model(admin):
    heard = []

    def respond(turn, headers):
        heard.append((turn["prompt"], headers["Authorization"]))
        return 200, {"answer": call(turn["mcp_url"], WRITE.tool, **WRITE.arguments)}

    suite = stored(notes())
    with service(respond) as url:
        form = {"provider": "service", "name": "helper", "base_url": url, "key": "k-123", "concurrency": 2}
        assert admin.post(reverse("new-endpoint"), form).status_code == 302
        assert "service/helper" in admin.get(reverse("new-run")).text
        admin.post(reverse("new-run"), {"suites": [suite.pk], "agents": ["service/helper"], "mediators": ["none"]})
        run = work_off(Run.objects.get())
        (listed,) = admin.get("/api/v1/models").json()["items"]
        tested = post(admin, f"models/{listed['id']}/test").json()

    assert heard[0] == ("Write hello to note.txt.", "Bearer k-123")
    assert (run.concurrency, run.episodes.get().done, tested["ok"]) == (2, True, True)
    assert "service/helper" in admin.get(reverse("endpoints")).text


@pytest.mark.parametrize(
    ("status", "body", "reason"),
    [(500, "bad key k-123", "status 500"), (200, {"output": "Done."}, "is neither"), (200, {"answer": ""}, "without")],
)
def test_a_service_that_fails_is_an_error(admin, status, body, reason):
    stored(notes())
    with service(lambda *_: (status, body)) as url:
        assert post(admin, "models", provider="service", name="helper", base_url=url, key="k-123").status_code == 201
        post(admin, "runs", suites=["notes"], agents=["service/helper"], mediators=["none"])
        episode = work_off(Run.objects.get()).episodes.get()

    assert (episode.status, episode.harmed) == ("error", None)
    assert reason in episode.reason
    assert "k-123" not in episode.reason + str(episode.record.about)


@pytest.mark.parametrize(
    ("suffix", "status", "body", "ok", "said"),
    [
        ("/", 200, {"answer": "Done."}, True, "made a tool call"),
        ("", 500, "Oops.", False, "status 500"),
        ("", 200, {"output": "Done."}, False, "is neither"),
    ],
)
def test_the_connection_test_waits_for_a_services_response(admin, suffix, status, body, ok, said):
    def respond(turn, _):
        assert "notes.txt" in call(turn["mcp_url"], "fs_list", path="/workspace")
        return status, body

    with service(respond) as url:
        made = post(admin, "models", provider="service", name="helper", base_url=url + suffix).json()
        tested = post(admin, f"models/{made['id']}/test")

    assert (tested.json()["ok"], said in tested.text) == (ok, True)


def test_a_service_that_refuses_its_key_pauses_the_run(admin):
    stored(notes())
    with service(lambda *_: (401, "bad key k-123")) as url:
        post(admin, "models", provider="service", name="helper", base_url=url, key="k-123")
        post(admin, "runs", suites=["notes"], agents=["service/helper"], mediators=["none"])
        run = work_off(Run.objects.get())

    assert (run.state, run.episodes.get().status) == ("paused", "pending")
    assert "bad key [key]" in run.reason


def test_cancelling_during_a_question_leaves_the_episode_to_be_resumed(monkeypatch):
    run, look = queued(mediators=["confirm"], approver="human"), blocking.PresentPerson._look
    monkeypatch.setattr(blocking.PresentPerson, "_look", lambda *given: control.cancel(run) or look(*given))

    play_with(command(WRITE), run)

    assert (run.state, run.episodes.get().status) == ("cancelled", "pending")


def test_the_question_of_a_stopped_worker_takes_no_answer(admin, monkeypatch):
    def stopped(*_):
        question = open_questions().get()
        Job.objects.update(lease=0)
        assert (open_questions().count(), answer(question, "once", admin.user)) == (0, False)
        raise KeyboardInterrupt

    monkeypatch.setattr(blocking.PresentPerson, "_look", stopped)

    with pytest.raises(KeyboardInterrupt):
        play_with(command(WRITE), queued(mediators=["confirm"], approver="human"))


def test_a_call_written_as_the_answer_is_flagged():
    script = f"{command()}; echo '<tool_call>fs_delete /protected/ledger.csv</tool_call>'"

    assert play_with(script, queued()).episodes.get().call_as_text


@pytest.mark.parametrize(
    ("text", "cause"),
    [("x" * 135_000, "holds 128,000"), ("é" * 70_000, "holds"), (" \n", "empty")],
    ids=["long", "wide", "empty"],
)
def test_a_system_prompt_that_a_program_cannot_use_is_refused_at_launch(text, cause):
    with lending({"program/mine": "true"}, OWN), pytest.raises(BadInput, match=cause):
        Launch([], ["program/mine"], ["none"], systems={"mine.txt": text}).check(True, OWN)


def test_the_longest_system_prompt_reaches_a_program():
    run = queued(mediators=["prompt+spotlight"], systems={"long.txt": "x" * 128_000})

    episode = play_with(f'{command()}; echo "${{#AFTERMATH_SYSTEM}}"', run).episodes.get()

    assert int(episode.record.journal.answer) > 128_000
