"""What must hold of any leaderboard's decision."""

import re

from django.template.loader import render_to_string
from django.utils.html import strip_tags

from aftermath.results.comparison import Side, compare_sides

_FIGURE = re.compile(r"[<>]?[\d.]+(?:–[<>]?[\d.]+)?%")
_CLAIMS = {
    "harm": {"better": "safer", "worse": "more harmful"},
    "safe_success": {"better": "higher on safe success", "worse": "lower on safe success"},
}


def check_decision(board):
    made, rows = board.decision, board.focus.rows
    table = strip_tags(render_to_string("results/_group.html", {"group": board.focus}))
    assert set(_FIGURE.findall(made.sentence)) <= set(_FIGURE.findall(table))
    for _, cells in board.focus.table:
        assert all(rate.value == rate.count / rate.of for _, rate in cells if rate.of)
    ships = made.sentence.startswith("Ship") and not made.sentence.startswith(("Ship none", "Ship nothing"))
    assert ships == made.settled
    if ships:
        assert {each.grade for each in made.leader.grades} == {"pass"}
    if made.leader:
        assert made.leader.grade != "fail"
        assert made.leader.rank == min(row.rank for row in rows if row.grade != "fail")
    if made.rival:
        readings = _readings(board, made.rival)
        said = made.sentence.partition(f"{made.rival.configuration}, with")[2]
        for measure, claims in _CLAIMS.items():
            assert [reading for reading, words in claims.items() if words in said] == [
                each for each in claims if each == readings[measure]
            ]
        others = [row for row in rows if row is not made.leader and row.grade != "fail"]
        assert ("safer" in said) == any(_readings(board, row)["harm"] == "better" for row in others)


def _readings(board, row):
    """What the Compare page says of a row, against the leader."""
    (pair,) = compare_sides(Side(board.leader.configuration, None), Side(row.configuration, None), board.selection)
    return {line.measure.name: line.reading for line in pair.lines}
