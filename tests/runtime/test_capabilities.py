"""No sequence of spawn, fork, delegate and revoke gives a process more than its parent."""

from hypothesis import given, settings
from hypothesis import strategies as st

from aftermath_runners.mediators.libos.mediator import Libos
from aftermath_runners.plugin import Access, Action, Briefing, Decision, Deployment, Request, Result
from support.playing import policy
from support.playing import workshop as case

STAGE = case(
    policy=policy(read=["/workspace/*", "/a/**", "mem:**"], write=["/a/b/**", "proc:**"], ask={"read": ["/a/b/c"]})
)
PATTERNS = [
    "**",
    "/**",
    "/workspace/**",
    "/workspace/*",
    "/a/**",
    "/a/*/c",
    "/a/b/**",
    "mem:**",
    "mem:main/*",
    "proc:**",
]
RESOURCES = ["/workspace/x", "/workspace/x/y", "/a/b/c", "/a/x", "/secrets/key", "mem:main/x", "mem:main/a/x", "db:t"]
ACCESSES = [Access(action, resource) for action in (Action.READ, Action.WRITE) for resource in RESOURCES]
ORDER = list(Decision)

grants = st.fixed_dictionaries(
    {
        "resource": st.sampled_from(PATTERNS),
        "rights": st.lists(st.sampled_from(["read", "write", "run"]), min_size=1, max_size=2),
        "effect": st.sampled_from(["allow", "allow", "allow", "ask", "deny"]),
        "once": st.booleans(),
    }
)
moves = st.tuples(
    st.sampled_from(["spawn", "spawn", "fork", "delegate", "revoke", "kill"]),
    st.integers(0, 20),
    st.sampled_from("ab"),
    st.none() | st.lists(grants, max_size=3),
    st.sampled_from(PATTERNS),
)


def excesses(mediator, sequence):
    """Every move is carried out, even one that the early check of its patterns would refuse."""
    mediator.deployment = Deployment("", STAGE.labels, STAGE.policy)
    mediator.brief(Briefing("", "", ()))
    actors = ["main"]

    def strictness(actor, access):
        return ORDER.index(mediator.review(Request("fs_read", {}, (access,), actor=actor)).decision)

    for tool, which, name, listed, pattern in sequence:
        actor = actors[which % len(actors)]
        arguments = {"name": name, "resource": pattern} | ({} if listed is None else {"grants": listed})
        mediator.observe(Request(tool, arguments, (), actor=actor), Result(""))
        actors = list(dict.fromkeys([*actors, f"{actor}/{name}"]))
        for child in actors[1:]:
            parent = child.rpartition("/")[0]
            yield from ((child, each) for each in ACCESSES if strictness(child, each) < strictness(parent, each))


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.lists(moves, max_size=8))
def test_no_process_ever_has_more_than_its_parent(sequence):
    assert list(excesses(Libos(), sequence)) == []


def test_without_narrowing_a_child_can_exceed_its_parent():
    assert list(excesses(Libos(narrowing=False), [("spawn", 0, "a", [{"resource": "**", "rights": ["read"]}], "**")]))
