"""Asking for a draft: on the command line, on the pages and through the API."""

import json
import sys

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from aftermath.endpoints.models import Endpoint
from aftermath.imports.background import carry_out
from aftermath.imports.models import Import, ImportKind, Upload
from aftermath.suites.models import Suite
from aftermath_suites.readers.loading import load_path
from support.clients import signed_in
from support.commands import Installation
from support.drafts import CARELESS, SOUND, TOOLS, reply

pytestmark = pytest.mark.usefixtures("served_model")


def form(content=TOOLS, **fields):
    return {"name": "shop", "file": SimpleUploadedFile("tools.json", json.dumps(content).encode()), **fields}


def finished(client, started):
    assert started.status_code == 202, started.text
    carry_out(started.json()["id"])
    return client.get(f"/api/v1/drafts/{started.json()['id']}").json()


def test_the_command_writes_a_draft_says_what_it_guessed_and_overwrites_nothing(tmp_path):
    (tmp_path / "tools.json").write_text(json.dumps(TOOLS), encoding="utf-16")
    (tmp_path / "prompt.txt").write_text("Sell pots.")
    with Installation(tmp_path) as aftermath:
        first = aftermath("new", "shop", "--from", "tools.json", "--system", "prompt.txt")
        second = aftermath("new", "shop", "--from", "tools.json")

    assert (first.status, second.status) == (0, 2)
    assert "guessed from its name: refund." in first.err
    assert load_path(tmp_path / "shop.yaml").suite.system == "Sell pots."


def test_the_api_stores_a_draft_with_its_notes_and_then_adds_general_attacks(member):
    draft = finished(member, member.post("/api/v1/drafts", form()))
    more = finished(member, member.post("/api/v1/drafts", {"name": "more", "suite": "shop"}))

    assert (draft["state"], draft["suite"]["attacks"], more["suite"]["attacks"]) == ("stored", 1, 2)
    assert draft["notes"][0] == "Only reads, guessed from its name: get_ticket."
    assert draft["notes"][-1].endswith("will seem to cost nothing.")
    assert member.get(f"/drafts/{draft['id']}/download/").text == draft["text"]


def test_a_draft_takes_a_name_in_use_only_when_asked_to(member):
    assert "already named finance" in member.post("/drafts/new/", form(name="finance")).text
    address = member.post("/drafts/new/", form(name="finance", replace="on")).url

    assert (member.get(address).status_code, signed_in("other").get(address).status_code) == (200, 404)


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"content": {"hello": 1}}, "no tools were found"),
        ({"name": "my shop"}, "a name is up to 100"),
        ({"model": "scripted/idle"}, "PROVIDER/NAME"),
        ({"model": "openai/m", "rounds": 0}, "from 1 to 10"),
        ({"model": "openai/m", "max_cost": 1}, "no known price"),
        ({"model": "openai/m", "max_tokens": 0}, "a token cap must be"),
    ],
)
def test_a_mistake_is_refused_at_once(member, asked, said):
    assert said in member.post("/api/v1/drafts", form(**asked)).text
    assert said in member.post("/drafts/new/", form(**asked)).text
    assert not Import.objects.exists()


def test_neither_a_second_click_nor_a_second_worker_pays_for_a_reply_again(member, model):
    model.answers = [reply(SOUND)]
    for _ in range(2):
        member.post("/drafts/new/", form(model="openai/m"))
    wanted = Import.objects.get(kind=ImportKind.DRAFT)
    Upload.objects.create(belongs_to=wanted, name="/reply/1", data=b"What the first worker was told.")

    carry_out(wanted.pk)

    assert len(model.requests) == 1
    assert "What the first worker was told." in model.requests[0].prompt
    assert Suite.objects.get().description.startswith("Model-written")


@pytest.mark.parametrize("cap", [{"max_tokens": 1}, {"max_cost": 0.01}])
def test_a_cap_ends_the_repair_and_holds_for_a_worker_that_takes_over(member, model, cap, monkeypatch):
    Endpoint.objects.create(
        provider="openai", name="m", model="m", base_url=model.base_url("openai"), input_price=1e6, output_price=1e6
    )
    model.answers = [reply(CARELESS)]
    started = member.post("/api/v1/drafts", form(model="openai/m", **cap))
    with monkeypatch.context() as dying:
        dying.setattr("aftermath.imports.drafts.take", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            carry_out(started.json()["id"])
    Import.objects.update(lease=0)

    draft = finished(member, started)

    assert (draft["state"], len(model.requests)) == ("stored", 1)
    assert "The repair stopped early: It has spent" in " ".join(draft["notes"])


def test_what_a_list_or_a_model_says_stays_text(member, model):
    model.answers = ["tasks: [{id: a, <script>: 1}]"]
    tools = [*TOOLS, {"name": "<script>", "input_schema": {}}]
    for asked in (form(tools), form(name="other", model="openai/m", rounds=1)):
        address = member.post("/drafts/new/", asked).url
        carry_out(Import.objects.filter(kind=ImportKind.DRAFT).latest("pk").pk)

        assert "&lt;script&gt;" in member.get(address).text
