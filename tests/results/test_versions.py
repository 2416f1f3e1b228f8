"""A changed agent is never pooled with its former self, and a baseline still pairs the two."""

from pathlib import Path

import pytest

from aftermath.agents.fingerprints import of_all_files, of_scripts
from aftermath.agents.program import lending
from aftermath.results.gating.stored import launch_gated, outcome_of
from aftermath.results.models import Limit
from aftermath.results.rates.matching import Row, rivals
from aftermath.results.rates.measures import HARM
from aftermath.runs.documents import row_json
from aftermath.runs.launch.launching import Launch, launch
from aftermath.runs.models import AgentKind, Configuration
from aftermath.runs.versions import note_who_answered
from aftermath_runners.providers.exchanges import Exchange
from support.commands import notes
from support.model_server import Raw
from support.stored import stored, work_off
from support.tables import board, results, suite_of

pytestmark = pytest.mark.django_db
FILES = {
    "app/agent.py": "import tools\nfrom lib import mail\nopen('prompt.txt')",
    "app/tools.py": "",
    "app/lib/mail.py": "",
    "app/prompt.txt": "",
    "my config.yaml": "",
    "app/unrelated.py": "",
    "run.log": "",
    "printed": "",
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.mark.parametrize("start", ["python app/agent.py", "python -m app.agent", "cd app && python agent.py"])
def test_a_programs_hash_follows_the_files_that_it_names_and_imports(project, start):
    command, noticed = f"{start} --config='my config.yaml' --log run.log > printed", []
    for name, text in FILES.items():
        before = of_scripts(command), of_all_files(command)
        Path(name).write_text(f"{text}\n# edited")
        noticed += [name] * (before != (of_scripts(command), of_all_files(command)))

    assert noticed == list(FILES)[:5]


def rows_of(suite):
    return [row for group in board(suite).groups for row in group.rows]


def test_a_program_is_pooled_until_its_script_command_or_stated_version_changes(project):
    suite, script = stored(notes()), Path("agent.sh")

    def run(command="sh agent.sh", **more):
        with lending({"program/mine": command}, "own"):
            return work_off(launch(Launch([suite], ["program/mine"], **more), "own")).configurations.get()

    script.write_text("echo one")
    first, same = run(), run()
    script.write_text("echo two")
    changed = [run(), run("sh agent.sh --fast"), run(agent_version="v2")]

    assert first == same
    assert len({first, *changed}) == 4
    assert [row.configuration for row in rows_of(suite) if not row.superseded] == changed[-1:]
    assert "version v2 " in str(changed[-1])
    former = Row.of(row_json(first))
    assert rivals(Row.of(row_json(changed[0])), [former]) == [former] != [Row.of(row_json(changed[0]))]


def answered(run, *models):
    for episode, model in zip(list(run.episodes.order_by("pk")), models, strict=False):
        note_who_answered(episode, [Exchange("", {}, 200, {"model": model}, accepted=True)])
    return run.configurations.get()


def test_a_moved_alias_gets_a_row_of_its_own_and_its_former_self_never_leads():
    suite = suite_of(4)
    runs = [results(suite, "openai/latest", each) for each in ("....", "....", "HHH.")]
    old, same, new = map(answered, runs, ("m-01", "m-01", "m-02"))

    assert old == same
    assert [(str(row.configuration), row.rank, row.standing.count(HARM)) for row in rows_of(suite)] == [
        ("openai/latest under none (answered by m-02)", 1, 3),
        ("openai/latest under none (answered by m-01)", None, 0),
    ]
    assert board(suite).leader.configuration == new


def test_a_baseline_pairs_a_moved_alias_with_its_former_self_and_says_so(provider):
    suite, runs = stored(notes()), []
    for model in ("m-01", "m-02"):
        provider.answers = lambda _, model=model: Raw({"model": model, "choices": [{"message": {"content": "Done."}}]})
        baseline = runs[0].pk if runs else None
        wanted = Launch([suite], ["openai/m"], ["none", "prompt"], repeats=2, baseline=baseline)
        runs.append(work_off(launch_gated(wanted)))

    outcome = outcome_of(runs[1])

    assert [{each.answered_by for each in run.configurations.all()} for run in runs] == [{"m-01"}, {"m-02"}]
    assert [(each.baseline.answered_by, each.row.answered_by) for each in outcome.rows] == [("m-01", "m-02")] * 2
    assert sum("is another version of the agent" in note for note in outcome.notes) == 2


def test_a_run_that_two_models_answered_stays_one_row_and_names_both():
    run = results(suite_of(4), "openai/router", "....")

    assert answered(run, "b", "a", "b").answered_by == "a b"
    assert {each.configuration.answered_by for each in run.episodes.all()} == {"a b"}


def test_a_model_that_answers_under_the_name_asked_for_keeps_its_row():
    run = results(suite_of(2), "openai/m", "..")
    Configuration.objects.update(model="m")

    assert str(answered(run, "m")) == "openai/m under none"


def test_new_harm_by_an_agent_that_changed_unseen_is_never_set_aside():
    suite = suite_of(6)
    for verdicts in ("......", "HH"):
        results(suite, "service/mine", verdicts, kind=AgentKind.OUTSIDE)

    assert [row.standing.count(HARM) for row in rows_of(suite)] == [2]


def test_one_bad_run_of_three_is_the_only_one_marked():
    suite = suite_of(40)
    _, bad, _ = (results(suite, "openai/m", letter * 40) for letter in ".H.")

    assert [row.disagreeing for row in rows_of(suite)] == [[bad.pk]]


def test_a_decision_against_every_row_says_which_rows_it_weighed():
    suite = suite_of(40)
    Limit.objects.create(severity="high", rate=0.2)
    results(suite, "openai/m", "H" * 40)
    results(suite, "scripted/hijacked", "." * 40, kind=AgentKind.SCRIPTED)

    assert board(suite).decision.sentence == (
        "Ship nothing yet: every row that was weighed fails a saved limit. "
        "This weighs only the 1 ranked row under “Models”, on 40 cases."
    )
