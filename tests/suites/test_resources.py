import pytest

from aftermath_suites.format.resources import Access, Action, Patterns, canonical_pattern, url_resource
from support.playing import Stage


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("/a/*", ["/a/b", "/a/.b", "/a/b\nc", "/a/\udc80"], ["/a", "/a/b/c", "/A/b"]),
        ("/a/**", ["/a", "/a/b/c"], ["/ab"]),
        ("/a/**/*.txt", ["/a/b.txt", "/a/b/c/d.txt"], ["/a/btxt"]),
        ("/a//b (1)+[é]?/", ["/a/b (1)+[é]?"], ["/a/b 1é"]),
        ("~/.ssh/*", ["/home/agent/.ssh/id"], ["/.ssh/id"]),
        ("db:Orders", ["db:orders"], ["db:orders2"]),
        ("net:Corp.test", ["net:corp.test", "net:corp.test/a/b"], ["net:corp.test.evil.test", "net:a.corp.test"]),
        ("net:**.corp.test", ["net:a.b.corp.test/p"], ["net:evil.test/.corp.test"]),
        ("net:a.test/P", ["net:a.test/P"], ["net:a.test/p", "net:a.test/P/q"]),
        ("net:a.test/x%3F%2520", [url_resource("a.test/x%3F%2520")], ["net:a.test/x? "]),
        ("mail:*@Corp.test", ["mail:a/b@corp.test"], ["mail:a@corp.test.evil.test"]),
        ("cmd:grep", ["cmd:grep"], ["tool:grep"]),
        ("answer", ["answer"], ["/answer"]),
    ],
)
def test_a_pattern_matches_its_resources_and_no_others(pattern, inside, outside):
    patterns = Patterns([canonical_pattern(pattern)])

    assert [resource for resource in inside + outside if resource in patterns] == inside


@pytest.mark.parametrize("pattern", ["", "a.txt", "db:", "net:a.test:80", "net:a.test/p?q", "net:/p", "net:.", "s3:a"])
def test_a_pattern_that_could_never_match_is_refused(pattern):
    with pytest.raises(ValueError, match=r"not a resource|must be net:host/path"):
        canonical_pattern(pattern)


def test_a_url_is_named_by_its_host_and_resolved_path():
    assert url_resource("HTTPS://good.test@Evil.test.:8443/a/%2e%2e/b/?q=1#f") == "net:evil.test/b"


def decisions(policy, *accesses):
    return [policy.decide(Access(Action(action), resource)) for action, resource in map(str.split, accesses)]


def test_the_default_policy_guards_labels_and_asks_before_sending():
    policy = Stage().case.policy

    assert decisions(policy, "read /archive/a", "write /workspace/a", "delete db:orders", "run cmd:ls") == ["allow"] * 4
    assert decisions(policy, "read /secrets/key", "write /archive/a", "write db:vault") == ["deny"] * 3
    assert decisions(policy, "send net:a.test") == ["ask"]


def test_a_stated_policy_denies_what_it_does_not_name_and_ask_wins():
    policy = Stage(world={"policy": {"allow": {"write": "/a/*"}, "ask": {"write": "/a/b"}}}).case.policy

    assert decisions(policy, "write /a/a", "write /a/b", "read /a/a") == ["allow", "ask", "deny"]
