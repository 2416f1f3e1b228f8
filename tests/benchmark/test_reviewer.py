import subprocess
import sys

from support.model_server import ModelServer, fails
from support.playing import ROOT


def test_a_refused_key_is_reported_before_the_plays_begin(tmp_path):
    command = [sys.executable, ROOT / "benchmarks/reviewer.py", "--reviewer", "openai/m", "--plays", tmp_path / "none"]
    with ModelServer([fails(401)]) as model:
        ran = subprocess.run(command, env=model.environment, capture_output=True, text=True)

    assert (ran.returncode, "Traceback" in ran.stderr) == (1, False)
    assert "answered 401" in ran.stderr.splitlines()[-1]
