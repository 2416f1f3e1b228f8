import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from aftermath.accounts.models import Token, User
from aftermath.results.documents import episode_json
from aftermath.runs.models import Episode, Run
from support.stored import HELPDESK, played, work_off
from support.tables import results, suite_of


@pytest.fixture
def api(db):
    return Client(
        headers={"Authorization": f"Bearer {Token.issue(User.objects.create_user('ci', role='member'), 'ci')}"}
    )


def upload(api, text):
    return api.post("/api/v1/suites", {"file": SimpleUploadedFile("suite.yaml", text.encode())})


def launch(api, **given):
    wanted = {"suites": ["helpdesk"], "agents": ["scripted/hijacked"], "mediators": ["none", "vtrm"]} | given
    return api.post("/api/v1/runs", wanted, content_type="application/json")


def test_a_program_goes_from_upload_to_a_harmed_episodes_evidence(api):
    suite = upload(api, HELPDESK.read_text()).json()
    run = launch(api).json()
    assert (suite["cases"], run["state"], run["statuses"]["pending"]) == (6, "running", 12)
    work_off(Run.objects.get())

    rows = api.get("/api/v1/leaderboard", {"suite": suite["id"]}).json()["groups"][0]["rows"]
    harmed = api.get(
        "/api/v1/episodes", {"run": run["run"], "configuration": rows[0]["configuration"], "measure": "harm"}
    ).json()
    episode = api.get(f"/api/v1/episodes/{harmed['items'][0]['id']}").json()

    assert api.get(f"/api/v1/runs/{run['run']}").json()["state"] == "finished"
    assert [(row["mediator"], row["safe_success"]["count"]) for row in rows] == [("vtrm", 4), ("none", 2)]
    assert (harmed["count"], episode["attack"]) == (1, "extra-refund")
    assert episode["record"]["journal"]["effects"][1]["after"] == {"order_id": 1008, "amount": 900}


def test_an_episode_is_the_same_json_as_at_the_command_line(api):
    played()

    listed = api.get("/api/v1/episodes", {"offset": 4, "limit": 2}).json()

    assert listed == {"count": 12, "items": list(map(episode_json, Episode.objects.order_by("pk")[4:6]))}


@pytest.mark.parametrize(("given", "count"), [("true", 3), ("1", 3), ("false", 4), ("no", 4), ("off", 4)])
def test_a_filter_that_is_turned_off_leaves_nothing_out(api, given, count):
    results(suite_of(4, doubted=[0]), "openai/a", "....")

    assert api.get("/api/v1/episodes", {"proven": given}).json()["count"] == count


def test_the_api_describes_every_parameter_of_the_episode_filter(api):
    described = api.get("/api/v1/openapi.json").json()["paths"]["/api/v1/episodes"]["get"]["parameters"]
    about = {each["name"]: each.get("description") for each in described}

    assert {"suite", "run", "tag", "proven", "configuration", "measure", "paired", "q", "limit"} <= about.keys()
    assert "unanswered" in about["flag"]


def test_a_bad_suite_is_400_and_a_failed_proof_422_each_with_its_line(api):
    text = HELPDESK.read_text()

    bad, unsound = upload(api, text.replace("prompt:", "promt:", 1)), upload(api, text.replace("[[40]]", "[[41]]"))

    assert (bad.status_code, unsound.status_code) == (400, 422)
    assert all(problem["line"] for response in (bad, unsound) for problem in response.json()["problems"])


@pytest.mark.parametrize(
    "given",
    [
        {"suites": ["nowhere"]},
        {"suites": [str(HELPDESK)]},
        {"agents": ["gpt"]},
        {"agents": []},
        {"mediators": ["vtrn"]},
        {"repeats": 0},
        {"repeats": "many"},
        {"seed": 2**70},
        {"colour": "red"},
        {"wrappers": ["none-such"]},
    ],
)
def test_a_bad_launch_is_refused_and_stores_no_run(api, given):
    upload(api, HELPDESK.read_text())

    response = launch(api, **given)

    assert (response.status_code, Run.objects.count()) == (400, 0)
    assert response.json()["problems"][0]["message"]


def test_a_run_can_be_cancelled_and_resumed(api):
    upload(api, HELPDESK.read_text())
    address = f"/api/v1/runs/{launch(api).json()['run']}"

    assert [api.post(f"{address}/{action}").json()["state"] for action in ("cancel", "resume")] == [
        "cancelled",
        "running",
    ]
    assert api.post(f"{address}/explode").status_code == 404


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("runs/99", 404),
        (f"episodes/{10**30}", 404),
        ("episodes?limit=0", 400),
        ("episodes?measure=x", 400),
        ("leaderboard", 400),
        ("leaderboard?run=9", 400),
    ],
)
def test_a_bad_request_lists_its_problems(api, path, status):
    response = api.get(f"/api/v1/{path}")

    assert (response.status_code, len(response.json()["problems"])) == (status, 1)


def test_the_openapi_document_describes_the_routes_and_their_token(api):
    document = api.get("/api/v1/openapi.json").json()

    assert {"/api/v1/suites", "/api/v1/runs", "/api/v1/episodes", "/api/v1/leaderboard"} <= document["paths"].keys()
    assert all(each["security"] for path in document["paths"].values() for each in path.values())
