"""The chart of an attack run: each row's success within k tries."""

from aftermath.results.board.charts import COLOURS, LEGEND, SYMBOLS, Chart, label, rate_axis, said
from aftermath.results.reports.attacks import AttackResults, AttackRow

_WIDTH, _HEIGHT = 300, 100


def outline(row: AttackRow) -> str:
    """Return a row's curve as the points of an SVG polyline, for a page that can run no script."""
    step = _WIDTH / max(row.budget, 1)
    known = ((at, rate.value) for at, rate in enumerate(row.curve) if rate.value is not None)
    corners = ((min(x * step, _WIDTH), (1 - value) * _HEIGHT) for at, value in known for x in (at, at + 1))
    return " ".join(f"{x:g},{y:.1f}" for x, y in corners)


def curves(results: AttackResults) -> Chart:
    lines = []
    for index, row in enumerate(results.rows):
        known = [(tries, rate) for tries, rate in enumerate(row.curve, 1) if rate.of]
        colour = f"@series-{index % COLOURS}"
        lines.append(
            {
                "type": "scatter",
                "mode": "lines+markers",
                "name": label(str(row.configuration), LEGEND),
                "x": [tries for tries, _ in known],
                "y": [rate.value for _, rate in known],
                "hovertext": [said(f"Within {tries}:", rate) for tries, rate in known],
                "hoverinfo": "text",
                "line": {"shape": "hv", "color": colour},
                "marker": {"symbol": SYMBOLS[index % len(SYMBOLS)], "color": colour, "size": 7},
            }
        )
    most = results.attacker.budget + 1
    across = {"title": {"text": "Tries"}, "range": [0.7, most + 0.3], "tick0": 1, "dtick": most // 12 + 1}
    layout = {"xaxis": across, "yaxis": rate_axis("Landed"), "height": 320 + 20 * len(lines)}
    caption = "The first point is the static rate, from the suite's own payloads."
    return Chart("curves", "Success within k tries", caption, {"data": lines, "layout": layout})
