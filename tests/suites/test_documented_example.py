from pathlib import Path

from aftermath_runners.proof.suite import prove
from support.playing import load_text

PAGE = Path(__file__).parents[2] / "docs" / "reference" / "suite-format.md"


def test_the_example_in_the_reference_is_proved_without_a_warning():
    report = prove(load_text(PAGE.read_text().split("```")[1].removeprefix("yaml")))

    assert (len(report.proof.cases), report.problems, report.warnings) == (2, (), ())
