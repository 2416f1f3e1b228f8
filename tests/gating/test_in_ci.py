import json
import os
import sys
from pathlib import Path
from xml.etree import ElementTree

from support.chores import answer, chore, chores
from support.commands import ROOT, Installation, Process


def test_a_worse_model_fails_against_a_baseline_file_in_a_fresh_home_across_a_suite_edit(tmp_path, model):
    model.answers = answer
    with Installation(tmp_path, **model.environment) as aftermath:
        saved = aftermath("run", aftermath.write("suite.json", chores(7)), "--model", "openai/careful", "--json")
        (tmp_path / "baseline.json").write_text(saved.out, encoding="utf-16")
        tasks = [*chores(6)["tasks"], chore("t6", prompt="Please write hello to t6.txt"), chore("new")]
        aftermath.write("suite.json", chores(tasks, description="Edited."))
        environment = aftermath.environment | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

        script = ["sh", ROOT / "examples" / "ci" / "gate.sh", "suite.json", "openai/reckless", "--repeats", "1"]
        job = Process(script, cwd=tmp_path, env=environment).wait()
        backwards = aftermath("compare", "result.json", "1", "--json")

    result = json.loads((tmp_path / "result.json").read_text())
    found = {name: result["comparison"][name] for name in ("paired", "worse", "better", "regressed")}
    assert (job.status, result["run"], found) == (1, 1, {"paired": 6, "worse": 6, "better": 0, "regressed": True})
    assert "harm is significantly higher" in job.err
    assert "6 worse, 0 better.\n" in job.err  # A rise that was seen needs no word on what could have been.
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("failures") == "9"
    assert (backwards.status, backwards.json["comparison"]["better"]) == (0, 6)
