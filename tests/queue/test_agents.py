import pytest

from aftermath.agents import registry
from aftermath.agents.script import Script
from aftermath_suites.problems import BadInput


@pytest.mark.parametrize(
    ("name", "kind", "members", "metered", "shares", "parks"),
    [
        ("scripted/idle", "scripted", [], True, False, True),
        ("openai/a", "model", ["openai/a"], True, True, True),
        ("openai/a,clerk=anthropic/b,cook=openai/a", "model", ["openai/a", "anthropic/b"], True, True, True),
        ("codex/openai/a", "model", ["openai/a"], True, False, False),
        ("program/mine", "outside", ["program/mine"], False, False, False),
        ("service/mine", "outside", ["service/mine"], False, False, False),
    ],
)
def test_a_name_says_what_its_agent_supports(name, kind, members, metered, shares, parks):
    agent = registry.checked(name)

    assert (agent.kind, agent.members) == (kind, members)
    assert (agent.metered, agent.shares_replies, agent.parks) == (metered, shares, parks)


@pytest.mark.parametrize("other", ["scripted/idle", "program/mine", "service/mine", "codex/openai/a"])
def test_only_models_share_roles(other):
    for name in (f"openai/a,clerk={other}", f"{other},clerk=openai/a"):
        with pytest.raises(BadInput, match="only models can share"):
            registry.checked(name)


def test_one_registration_adds_a_kind(monkeypatch):
    class Echo(Script):
        def is_known(self):
            return self.rest == "once"

    monkeypatch.setitem(registry.KINDS, "echo", Echo)

    assert registry.checked("echo/once") == Echo("echo/once")
    with pytest.raises(BadInput, match="unknown agent"):
        registry.checked("echo/twice")
