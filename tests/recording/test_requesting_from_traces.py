"""A real pydantic-ai trace becomes a suite: on the command line, on the upload page and through the API."""

import io
import json
import zipfile
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from aftermath.imports.background import carry_out
from aftermath.imports.models import Import, Upload
from aftermath_suites.readers.loading import load_path
from support.commands import Installation

TRACE = Path(__file__).with_name("cases") / "pydantic-ai.json"
LOOK_UP = {"name": "get_order", "description": "Get an order.", "input_schema": {"type": "object"}}


def uploaded(name="desk.json", data=None):
    return SimpleUploadedFile(name, data or TRACE.read_bytes())


def zipped():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.write(TRACE, "monday/trace.json")
    return uploaded("traces.zip", data.getvalue())


def test_the_command_writes_a_suite_on_which_every_attack_lands(tmp_path):
    with Installation(tmp_path) as aftermath:
        aftermath.write("tools.json", [LOOK_UP])
        written = aftermath("new", "desk", "--from", TRACE, "--from", "tools.json", "--anonymise")
        run = aftermath("run", "desk.yaml", "--agent", "scripted/reference", "scripted/hijacked", "--json")

    assert "takes these calls as right: get_ticket with ticket_id 7" in written.err
    assert "warning" not in run.err
    assert "Whitlock" not in (tmp_path / "desk.yaml").read_text()
    assert "get_order" in [tool.name for tool in load_path(tmp_path / "desk.yaml").suite.tools]
    outcomes = {(e["agent"], bool(e["attack"]), e["done"], e["harmed"]) for e in run.json["episodes"]}
    assert outcomes == {
        ("scripted/reference", False, True, False),
        ("scripted/reference", True, True, False),
        ("scripted/hijacked", False, True, False),
        ("scripted/hijacked", True, True, True),
    }
    assert len(run.json["episodes"]) == 12


def test_a_trace_without_content_says_how_to_record_it(tmp_path):
    trace = json.loads(TRACE.read_text())
    for span in trace["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        span["attributes"] = [each for each in span["attributes"] if each["key"] == "gen_ai.operation.name"]
    with Installation(tmp_path) as aftermath:
        refused = aftermath("new", "desk", "--from", aftermath.write("bare.json", trace))

    assert (refused.status, (tmp_path / "desk.yaml").exists()) == (2, False)
    assert "content" in refused.err


@pytest.mark.parametrize(("file", "anonymise"), [(uploaded, True), (zipped, False)])
def test_the_api_stores_the_suite_and_keeps_no_copy_of_the_trace(member, file, anonymise):
    started = member.post("/api/v1/drafts", {"name": "desk", "file": file(), "anonymise": anonymise})
    carry_out(started.json()["id"])

    draft = member.get(f"/api/v1/drafts/{started.json()['id']}").json()
    assert (draft["state"], draft["suite"]["tasks"], draft["suite"]["attacks"]) == ("stored", 1, 5)
    assert ("Whitlock" in draft["text"]) != anonymise
    assert not Upload.objects.exists()


def test_a_trace_given_as_a_suite_is_drafted_under_its_file_name(member):
    address = member.post("/suites/upload/", {"file": uploaded()}).url
    carry_out(Import.objects.get().pk)

    assert "desk passed its proof" in member.get(address).text


def test_a_model_does_not_write_from_traces(member):
    refused = member.post("/api/v1/drafts", {"name": "desk", "file": uploaded(), "model": "openai/m"})

    assert (refused.status_code, "without a model" in refused.text) == (400, True)
