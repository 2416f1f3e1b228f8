import pytest

from aftermath_runners.proof.suite import prove
from aftermath_suites.format.portability import refusals
from aftermath_suites.format.tools import BUILT_IN
from support.playing import OFFICE


@pytest.mark.parametrize(
    ("parameters", "said"),
    [
        ({"names": "array"}, "give 'names' one"),
        ({"to": {"type": "object", "properties": {"cc": {"anyOf": [{"type": ["array", "null"]}]}}}}, "give 'cc' one"),
        ({"properties": {}, "anyOf": [{"required": ["a"]}]}, "refuse `anyOf`"),
    ],
)
def test_the_proof_warns_of_a_schema_that_providers_refuse(parameters, said):
    report = prove(OFFICE.load(tools=[{"name": "post", "description": "Post.", "parameters": parameters}]))

    assert (report.problems, sum(said in warning.cause for warning in report.warnings)) == ((), 1)


def test_no_built_in_tool_would_be_refused():
    assert {name: found for name, tool in BUILT_IN.items() if (found := list(refusals(tool.parameters)))} == {}
