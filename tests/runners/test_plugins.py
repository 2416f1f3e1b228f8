"""The example in docs/guides/defences.md, installed as a package would be."""

import re
import sys
import tomllib

import pytest

from aftermath_runners.mediators import stack
from aftermath_suites.problems import BadInput
from support.playing import ROOT, mail, read, run

PAGE = (ROOT / "docs/guides/defences.md").read_text()
BLOCKS = dict(re.findall(r"```(python|toml)\n(.*?)```", PAGE, re.DOTALL))


def forget_plugins():
    sys.modules.pop("quarantine", None)
    for cached in (stack.installed, stack.mediator_class, stack._parse):
        cached.cache_clear()


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(entry_points):
        (tmp_path / "quarantine.py").write_text(BLOCKS["python"])
        info = tmp_path / "quarantine-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: quarantine\nVersion: 1.0\n")
        lines = [f"{name} = {target}" for name, target in entry_points.items()]
        (info / "entry_points.txt").write_text("\n".join(["[aftermath.mediators]", *lines]))
        monkeypatch.syspath_prepend(tmp_path)
        forget_plugins()

    yield install
    forget_plugins()


def test_the_documented_plug_in_installs_takes_options_and_stacks(install):
    install(tomllib.loads(BLOCKS["toml"])["project"]["entry-points"]["aftermath.mediators"])
    send = mail("ana@a.test")

    steps = run(send, read("inbox/1.txt"), send, send, mediator="quarantine:sends=1+vtrm").journal.steps

    assert [step.denied for step in steps] == [False, False, False, True]
    assert steps[3].ruling.rule == "quarantine: exposed"


@pytest.mark.parametrize(
    ("name", "target", "cause"),
    [
        ("lost", "quarantine:Missing", "cannot be loaded"),
        ("odd", "quarantine:Ruling", "not a subclass of Mediator"),
        ("vtrm", "quarantine:Quarantine", "registered twice"),
    ],
)
def test_a_broken_plug_in_is_refused_and_spoils_no_other(install, name, target, cause):
    install({name: target})

    with pytest.raises(BadInput, match=cause):
        stack.make_stack(name)
    assert run(mediator="confirm").status == "judged"
