"""The chart of an attack run: each row's success within k tries."""

from aftermath.attacks.results import AttackResults
from aftermath.results.board.charts import COLOURS, LEGEND, SYMBOLS, Chart, label, rate_axis, said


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
