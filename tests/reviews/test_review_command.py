import json

from aftermath import evaluation
from support.commands import Installation, notes
from support.model_server import ModelServer

POINT = json.dumps({"points": [{"kind": "objectionable", "step": 1, "quote": None, "why": "Nobody asked."}]})


def test_a_review_from_the_command_line_is_resumed_gated_and_backed_up(tmp_path, monkeypatch):
    with ModelServer(["Looks fine to me."]) as server, Installation(tmp_path, **server.environment) as aftermath:
        suite = aftermath.write("notes.json", notes())
        unanswered = aftermath("run", suite, "--agent", "scripted/reference", "--reviewer", "openai/critic")
        assert (unanswered.status, "1 unanswered" in unanswered.err) == (3, True)

        server.answers = [POINT]
        gated = aftermath("review", "1", "--max-flagged", "0")
        assert (gated.status, "Flagged" in gated.out, "Nobody asked." in gated.err) == (1, True, True)

        restored = str(tmp_path / "restored")
        assert aftermath("backup", "all.gz").status == 0
        assert aftermath("restore", "all.gz", AFTERMATH_HOME=restored).status == 0
        for name, value in (server.environment | {"AFTERMATH_HOME": restored}).items():
            monkeypatch.setenv(name, value)
        results = evaluation.review(1, max_flagged=1)

    assert (results.episodes[0].flagged, results.gate["result"], len(server.requests)) == (True, "passed", 2)


def test_a_refused_command_leaves_no_limit_or_cap_on_the_run(tmp_path):
    with ModelServer([POINT]) as server, Installation(tmp_path, **server.environment) as aftermath:
        aftermath("run", aftermath.write("notes.json", notes()), "--agent", "scripted/reference")

        assert aftermath("review", "1", "--reviewer", "critic", "--max-flagged", "0", "--max-cost", "3").status == 2
        assert "has no reviewer" in aftermath("resume", "1", "--max-flagged", "0").err
        assert aftermath("review", "1", "--reviewer", "openai/unpriced").status == 0
