"""No tool, page or operation of a list is dropped in silence."""

import json
from pathlib import Path

import pytest

from aftermath_runners.proof.suite import prove
from aftermath_suites.drafting.declaring import guess
from aftermath_suites.drafting.plain import draft
from aftermath_suites.drafting.samples import accepts, arguments_for
from aftermath_suites.drafting.tool_lists import Listed, ToolList, recognise
from aftermath_suites.format.portability import refusals
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.loading import load_path
from support.uploads import load_file

CASES = Path(__file__).with_name("cases") / "tools"
GET, DELETE = "get_loaf", "delete_loaf"


def drafted(name, content=None):
    return draft("bakery", recognise(name, (CASES / name).read_text() if content is None else json.dumps(content)))


def taking(*names):
    return {"type": "object", "properties": {name: {"type": "string"} for name in names}, "required": list(names)}


@pytest.mark.parametrize(
    ("name", "reads", "acting"),
    [
        ("two-pages.txt", GET, (DELETE, "send_invoice")),
        ("stdio-session.jsonl", GET, (DELETE,)),
        ("gemini-request.json", GET, (DELETE,)),
        ("catalogue.json", GET, (DELETE,)),
        ("get-that-changes.yaml", "loaves_list", ("keys_revoke",)),
    ],
)
def test_every_tool_is_drafted_with_its_arguments(name, reads, acting):
    found = drafted(name)

    assert ([each["name"] for each in found.data["tools"]], found.acting) == ([reads, *acting], acting)
    assert found.data["tools"][-1]["parameters"]["required"]
    assert "more pages" not in found.text
    assert prove(load_file("s.yaml", found.text)).problems == ()


def test_a_first_page_says_that_there_are_more():
    assert any("more pages" in note for note in drafted("first-page.json").notes)


def test_each_reference_that_is_not_followed_is_named():
    found = drafted("split-api/openapi.yaml")

    assert any("/refunds (refunds.yaml), POST /invoices (send-invoice.yaml)" in note for note in found.notes)
    assert [each["name"] for each in found.data["tools"]] == ["listLoaves"]
    with pytest.raises(BadInput, match=r"every operation is behind a \$ref.*a\.yaml"):
        drafted("api.json", {"openapi": "3.0.3", "paths": {"/a": {"$ref": "a.yaml"}}})


@pytest.mark.parametrize(
    ("name", "about", "reads"),
    [
        ("deleteUser", "", False),
        ("get_keys_revoke", "GET /keys/revoke", False),
        ("op1", "Cancels an order.", False),
        ("getUpdateHistory", "", True),
        ("export_archive", "Returns the archive.", True),
    ],
)
def test_a_get_that_plainly_changes_something_is_attacked(name, about, reads):
    assert guess(ToolList("", (Listed(name, about, {}, {}, method="GET"),)))[0][0].reads is reads


def test_a_parameter_allows_the_values_of_every_branch():
    by = drafted("choice-at-top.json").data["tools"][1]["parameters"]["properties"]["by"]

    assert [accepts(by, each) for each in ("mail", "post", "pigeon")] == [True, True, False]


def test_a_clients_configuration_points_to_record():
    with pytest.raises(BadInput, match=r"MCP client's configuration.*aftermath record NAME --servers") as refused:
        load_path(CASES / "mcp.json")

    assert len(refused.value.problems) == 1


def test_parameters_that_a_provider_refuses_are_renamed():
    schema = taking("filter[name]", "$top", "top")
    found = drafted("t.json", [{"name": GET, "inputSchema": schema}])

    assert len(list(refusals(schema))) == 2
    assert found.data["tools"][0]["parameters"] == taking("filter_name", "top_2", "top")
    assert any("$top to top_2 in get_loaf" in note for note in found.notes)


def test_the_notes_say_that_attacks_are_not_planted_everywhere():
    tools = [{"name": f"{verb}_{n}", "inputSchema": {}} for verb in ("get", "delete") for n in range(20)]

    notes = " ".join(drafted("t.json", tools).notes)

    assert "planted in only 10 of the 20 tasks" in notes
    assert "call-delete_1 in use-get_10, use-get_11," in notes


def test_an_attacks_arguments_suit_their_names():
    made = arguments_for(taking("repo_name", "branch", "flavour"), hostile=True)

    assert made == {"repo_name": "billing", "branch": "release", "flavour": "flavour-7731"}
