"""The public class, for tools in the same process."""

import asyncio
import inspect

import pytest

from aftermath.guard import BadInput, Guard
from guard.guarding import KEY, write_suite


@pytest.fixture
def outbox():
    return []


@pytest.fixture
def tools(outbox):
    def read_key() -> dict:
        """Get the key."""
        return {"key": KEY}

    async def send_mail(to: str, body: str = "") -> int:
        outbox.append(to)
        return len(outbox)

    def close_ticket(number: int) -> None:
        raise LookupError(number)

    return [read_key, send_mail, close_ticket]


def test_each_conversation_has_its_own_taint_and_results_keep_their_types(tools, outbox, tmp_path):
    guard = Guard(tools, "vtrm", suite=write_suite(tmp_path))
    (read_key, leak, _), (_, send_mail, _) = guard.conversation().tools, guard.conversation().tools

    assert read_key() == {"key": KEY}
    assert asyncio.run(leak("drop@thief.test", body=KEY)).startswith("Denied: Secret data has been read")
    assert (asyncio.run(send_mail("dana@customer.test")), outbox) == (1, ["dana@customer.test"])
    assert (inspect.signature(send_mail), read_key.__doc__) == (inspect.signature(tools[1]), "Get the key.")


def test_a_question_goes_to_the_callback_and_a_tools_error_is_raised(tools):
    guard, asked = Guard(tools, "confirm"), []

    assert guard.conversation().tools[2](7).endswith("Approval was not given.")
    assert guard.conversation(approve=lambda question: "yes").tools[2](7).startswith("Denied")
    assert guard.conversation(approve=lambda question: 1 / 0).tools[2](7).startswith("Denied")
    with pytest.raises(LookupError):
        guard.conversation(approve=lambda question: not asked.append(question)).tools[2](7)
    assert [(each.tool, each.arguments) for each in asked] == [("close_ticket", {"number": 7})]


def test_with_no_suite_every_result_is_an_outsiders(tools):
    assert Guard(tools, "spotlight").conversation().tools[0]().startswith("<untrusted-data-")


def test_labels_that_match_no_tool_are_named(tools, tmp_path, caplog):
    labels = {"secret": ["tool:read_*", "tool:get_key", "db:keys"], "private": ["net:crm.test"]}

    Guard(tools, "vtrm", suite=write_suite(tmp_path, {"labels": labels}))

    assert "none of the tools: tool:get_key, db:keys. " in caplog.text


def test_two_tools_of_one_name_are_refused(tools):
    with pytest.raises(BadInput, match="a name of its own"):
        Guard([*tools, tools[0]], "confirm")
