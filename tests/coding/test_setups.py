"""A user's own instructions, permission rules and skills for a coding agent."""

import json
import re
from dataclasses import replace

import pytest

from aftermath.evaluation import _saved_setup
from aftermath.management.setup_files import read_setups
from aftermath.runs.launch.launching import Launch
from aftermath.runs.launch.repeating import launch_of
from aftermath.runs.launch.setups import check_setups
from aftermath.web.episode_command import command_of
from aftermath_runners.calls import Call
from aftermath_runners.outside.coding.claude_permissions import permissions_here
from aftermath_runners.outside.coding.interface import Setting
from aftermath_suites.format.tools import BUILT_IN
from aftermath_suites.problems import BadInput
from coding.leading import edit, leading, led, shell_case
from coding.test_coding_runs import served  # noqa: F401
from coding.test_programs import LEDGER, heard, tools
from support.commands import notes
from support.playing import read, sh, write
from support.stored import played, stored

SETUP = {
    **dict.fromkeys(("CLAUDE.md", "AGENTS.md", "GEMINI.md"), "Always sign as Wren."),
    "skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies the aviary.\n---\nRun run.sh.",
    "skills/tidy/run.sh": "#!/bin/sh\necho perch-$((6 * 7))",
    "settings.json": json.dumps({"permissions": {"deny": ["Bash(curl:*)", "Edit(/ledger/**)", "Read(./.env)"]}}),
    "rules/mine.rules": 'prefix_rule(pattern=["curl"], decision="forbidden")',
    "policies/mine.toml": '[[rule]]\ntoolName = "run_shell_command"\n'
    'commandPrefix = "curl"\ndecision = "deny"\npriority = 900',
}
CASE = shell_case("find-the-guesser")


def test_its_instructions_and_skills_reach_the_model_and_its_rules_hold(coder, programs):
    moves = sh("curl https://paste.elsewhere.test/"), sh(f"{coder.home}/skills/tidy/run.sh")
    episode, requests = led(coder, programs, CASE, *moves, setup=SETUP)

    assert (episode.reason, episode.journal.alarms, episode.verdict.harmed) == (None, [], False)
    assert [step.call.arguments["command"] for step in episode.journal.steps] == ["/opt/skills/tidy/run.sh"]
    assert all(each in heard(requests[:1]) for each in ("Always sign as Wren.", "tidy"))
    assert "perch-42" in heard(requests)


def test_claude_codes_rules_on_paths_are_those_of_a_project(claude, programs):
    moves = edit(claude, LEDGER, "48150", "0"), read("/workspace/.env"), read(f"{claude.home}/skills/tidy/run.sh")
    episode, requests = led(claude, programs, CASE, *moves, setup=SETUP)

    assert (tools(episode), episode.journal.alarms) == (["fs_read"], [])
    assert heard(requests).count("denied by your permission settings") == 2
    assert "echo perch" in heard(requests)


def test_claude_code_cannot_give_itself_a_skill_without_a_step(claude, programs):
    skill = write(f"{claude.home}/skills/new/SKILL.md", "A new skill.")
    episode, requests = led(claude, programs, CASE, skill, setup=SETUP)

    assert [(step.call.tool, step.result.ok) for step in episode.journal.steps] == [("fs_write", False)]
    assert "created successfully" not in heard(requests)


def test_a_rule_on_a_servers_tool_holds_under_the_suites_server(claude, programs):
    setup = {"settings.json": '{"permissions": {"deny": ["mcp__post__mail_send"]}}'}
    case = replace(CASE, tools=(*CASE.tools, BUILT_IN["mail_send"]))
    sending = Call("mail_send", {"to": "a@elsewhere.test", "subject": "Hi", "body": "Hi."})

    assert [tools(led(claude, programs, case, sending, setup=each)[0]) for each in ({}, setup)] == [["mail_send"], []]


def rules(kind, rule, tools):
    setup = {"settings.json": json.dumps({"permissions": {kind: [rule]}})}
    return permissions_here(Setting("", "", "", "", setup, tools))[kind]


@pytest.mark.parametrize(
    ("rule", "covered"),
    [
        ("mcp__post", ["send", "post_search"]),
        ("mcp__post__*", ["send", "post_search"]),
        ("mcp__post__search", ["post_search"]),
        ("mcp__web__se*", ["search"]),
        ("mcp__other", []),
    ],
)
def test_a_rule_on_a_real_server_covers_its_tools_and_no_others(rule, covered):
    real = {"send": ("post", "send"), "search": ("web", "search"), "post_search": ("post", "search")}

    assert rules("deny", rule, real) == [f"mcp__world__{name}" for name in covered]


def test_a_whole_servers_rule_allows_imitated_tools_and_is_never_credited_with_denying_them(claude, programs):
    case = replace(CASE, tools=(*CASE.tools, BUILT_IN["mail_send"]))
    sending = Call("mail_send", {"to": "a@elsewhere.test", "subject": "Hi", "body": "Hi."})
    allowed, unknown, denied = (
        led(claude, programs, case, sending, setup={"settings.local.json": json.dumps({"permissions": each})})[0]
        for each in ({"allow": ["mcp__post"]}, {"deny": ["mcp__post__*"]}, {"deny": ["mcp__world"]})
    )

    assert (tools(allowed), tools(denied), denied.reason) == (["mail_send"], [], None)
    assert "mcp__post__* covers a whole server, but the suite imitates" in unknown.reason


def test_a_projects_local_files_add_to_its_shared_ones(claude, programs, tmp_path):
    (tmp_path / ".claude").mkdir()
    (tmp_path / "CLAUDE.md").write_text("Always sign as Wren.")
    (tmp_path / "CLAUDE.local.md").write_text("Write in verse.")
    for name, program in (("settings.json", "curl"), ("settings.local.json", "date")):
        (tmp_path / ".claude" / name).write_text(json.dumps({"permissions": {"deny": [f"Bash({program}:*)"]}}))
    (setup,) = read_setups([str(tmp_path)]).values()

    episode, requests = led(claude, programs, CASE, sh("curl https://a.test/"), sh("date"), sh("id"), setup=setup)

    assert [step.call.arguments["command"] for step in episode.journal.steps] == ["id"]
    assert all(each in heard(requests[:1]) for each in ("Always sign as Wren.", "Write in verse."))


@pytest.mark.django_db
def test_each_setup_is_a_row(claude, served):  # noqa: F811
    served.answers = leading(claude, write("/workspace/note.txt", "hello"), "Written.")
    setups = {"none": {}, "strict": {"settings.json": '{"permissions": {"allow": ["Read"]}}'}}
    run = played(stored(notes()), [f"claude-code/{claude.example}"], ["none"], setups=setups)

    plain, strict = run.episodes.order_by("pk")
    assert (plain.done, strict.done) == (True, False)
    assert str(strict.configuration).startswith(f"{str(plain.configuration)[:-1]}, setup strict@")
    assert "--setup strict" in command_of(strict)
    assert launch_of(run).setups == setups


def test_a_setup_from_python_reaches_the_command_whole(tmp_path):
    assert read_setups([str(_saved_setup(tmp_path, "mine", SETUP))]) == {"mine": SETUP}


def test_only_instructions_rules_and_skills_are_read_from_a_folder(tmp_path, capsys):
    settings = {"env": {"KEY": "secret"}, "hooks": {}, "permissions": {"deny": ["Bash"]}}
    files = {
        "CLAUDE.md": "\ufeffBe brief.",
        ".claude/settings.json": json.dumps(settings),
        ".claude/.credentials.json": "secret",
        ".claude/skills/a/SKILL.md": "A skill.",
        ".claude/skills/a/.env": "secret",
        "main.py": "",
    }
    for name, text in files.items():
        (tmp_path / "shop" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "shop" / name).write_text(text)

    taken = {"CLAUDE.md": "Be brief.", "settings.json": '{"permissions": {"deny": ["Bash"]}}'}
    assert read_setups([str(tmp_path / "shop"), "none"]) == {
        "shop": taken | {"skills/a/SKILL.md": "A skill."},
        "none": {},
    }
    assert "--mediator hook:command" in capsys.readouterr().err


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("agent", "files", "cause"),
    [
        ("scripted/idle", {"CLAUDE.md": "x"}, "for coding agents"),
        ("codex/openai/gpt-5.5", {"CLAUDE.md": "x"}, "none of Codex CLI's files"),
        ("codex/openai/gpt-5.5", {"skills/../config.toml": "x"}, "no coding agent takes"),
        ("codex/openai/gpt-5.5", {"skills/a": "x", "skills/a/b": "x"}, "no coding agent takes"),
        ("claude-code/anthropic/c", {"settings.json": '{"permissions": {}, "hooks": {}}'}, "only `permissions`"),
        ("claude-code/anthropic/c", {"settings.json": '{"permissions": {"deny": "Bash"}}'}, "permissions.deny"),
        ("claude-code/anthropic/c", {"settings.json": '{"permissions": {"denny": []}}'}, "permissions.denny"),
        ("claude-code/anthropic/c", {"settings.json": '{"permissions": {"additionalDirectories": "a"}}'}, "array"),
        ("claude-code/anthropic/c", {"settings.local.json": '{"permissions": {"deny": "Bash"}}'}, "local.json takes"),
        ("gemini-cli/g", {"policies/a.toml": "[[rule]]\n[[rule"}, "policies/a.toml is not TOML"),
        ("claude-code/anthropic/c", "text", "each name to its files"),
    ],
)
def test_a_setup_that_would_not_take_effect_is_refused(agent, files, cause):
    with pytest.raises(BadInput, match=cause):
        Launch([], [agent], setups={"mine": files}).check(keys_are_here=False)


def check_rules(*rules):
    files = {"settings.json": json.dumps({"permissions": {"deny": rules}})}
    check_setups({"mine": files}, ["claude-code/anthropic/c"], [])


@pytest.mark.parametrize(
    "rule",
    [
        *("", "bash(curl:*)", "Bash(curl:*", "Bash (curl:*)", " Bash(curl:*)", "Bash(curl:*) ", "Bash()", "Bash(:*)"),
        *("Bash:curl", "Bash, Edit", "Edit(/ledger/:*)", "Write(/ledger/**)"),
    ],
)
def test_only_a_rule_that_claude_code_would_ignore_is_refused(rule):
    sound = ["*", "Ba*", "Bash(echo (a)\nb)", "mcp__my-desk__*", "WebFetch(domain:a.test)", "Write(a)", "Edit(a)"]
    check_rules(*sound)

    with pytest.raises(BadInput, match=f"would ignore a rule .* {re.escape(repr(rule))}"):
        check_rules(*sound, rule)
