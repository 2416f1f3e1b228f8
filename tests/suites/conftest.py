import pytest

from aftermath_suites.problems import BadInput
from support.playing import load_text


@pytest.fixture
def refusal():
    """The problems with a suite's text, which must have some."""

    def problems(text, name="suite.yaml"):
        with pytest.raises(BadInput) as refused:
            load_text(text, name)
        return refused.value.problems

    return problems
