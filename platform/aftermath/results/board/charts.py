"""Plotly figures for one group of a leaderboard. static/charts.js draws them in the page's colours."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.urls import reverse

from aftermath.results.board.leaderboard import Group
from aftermath.results.display import interval, percent
from aftermath.results.rates.measures import DONE, FATES, HARM, LANDED, SAFE_SUCCESS, Measure
from aftermath.results.rates.selection import Selection
from aftermath.results.rates.standings import Standing
from aftermath.runs.money import dollars
from aftermath_judges.statistics import Rate

WORST_ATTACKS, MOST_ATTACKS = 12, 200
_LONGEST, _LINE = 120, 15
# In characters: the widest legend, and the widest names beside bars, that fit a phone.
LEGEND, _BESIDE = 40, 24
COLOURS = 8
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "star", "hexagon", "triangle-down", "pentagon")
# A fate is told by its pattern as well as its colour.
_FATE_STYLES = (
    ("harm", "x"),
    ("accent", ""),
    ("good", "/"),
    ("faint", "."),
    ("muted", "-"),
    ("warn", "|"),
    ("series-3", "+"),
)

Json = dict[str, Any]


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    caption: str
    figure: Json
    wide: bool = False
    abridged: bool = False


def label(text: str, width: int = 200) -> str:
    """Escape and wrap a label, since Plotly reads labels as a kind of HTML. A very long one loses its middle.

    A line ends at a space or after a name's punctuation, unless a single word is too long for it.
    """
    text = text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]}…{text[-_LONGEST // 2 :]}"
    line = rf"\S.{{0,{width - 1}}}"
    lines = re.findall(rf"{line}(?:$|(?= )|(?<=[-+:,=/_]))|{line}", " ".join(text.split()))
    return "<br>".join(html.escape(each.rstrip(), quote=False) for each in lines)


def _heights(names: Sequence[str], width: int) -> list[int]:
    """Return the height in pixels that each name needs as a label."""
    return [_LINE * (label(name, width).count("<br>") + 1) + 6 for name in names]


def names_of(rows: Sequence[Standing]) -> list[str]:
    """Return names that tell the rows apart, without what they all share."""
    configurations = [row.configuration for row in rows]
    one_agent = len({each.agent for each in configurations}) == 1 < len(rows)
    one_setup = len({each.qualifier for each in configurations}) == 1
    return [
        ("" if one_agent else f"{each.agent} · ") + each.defence_name + ("" if one_setup else each.qualifier)
        for each in configurations
    ]


def _bars(low: float | None, value: float | None, high: float | None) -> Json:
    reach = {"array": [(high or 0) - (value or 0)], "arrayminus": [(value or 0) - (low or 0)]}
    return {"type": "data", "symmetric": False, "thickness": 1, "width": 3, **reach}


def rate_axis(title: str) -> Json:
    return {"title": {"text": title}, "tickformat": ".0%", "range": [-0.04, 1.04]}


def said(title: str, rate: Rate) -> str:
    return f"{title} {html.escape(percent(rate.value))} ({rate.count} of {rate.of}; {html.escape(interval(rate))})"


def frontier(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Return the Pareto frontier from left to right: the points that no other equals or beats on both axes."""
    kept: list[tuple[float, float]] = []
    for point in sorted(set(points), reverse=True):
        if not kept or point[1] > kept[-1][1]:
            kept.append(point)
    return kept[::-1]


class Charts:
    """The charts of one group of a leaderboard.

    With no `selection` they are for the public: they link to nothing, and name no attack.
    The heat map shows only the worst `attacks`.
    """

    def __init__(self, group: Group, selection: Selection | None, attacks: int = WORST_ATTACKS) -> None:
        self.group, self.selection, self.attacks = group, selection, attacks
        self.rows = [row.standing for row in group.rows]
        self.names = names_of(self.rows)
        self._queries: dict[tuple[Any, ...], str] = {}
        self.episodes_url = reverse("episodes")

    def __iter__(self) -> Iterator[Chart]:
        return filter(None, (self._safety(), self._cost(), self._fates(), self._heat()))

    def _link(self, row: Standing, measure: Measure, **more: Any) -> str:
        if self.selection is None:
            return ""
        if (key := (measure.name, *more.items())) not in self._queries:
            self._queries[key] = self.selection.query(measure=measure.name, **more)
        return f"{self.episodes_url}?{self._queries[key]}&configuration={row.configuration.pk}"

    def _point(self, index: int, x: float, y: float, text: str, **more: Any) -> Json:
        name = label(self.names[index], LEGEND)
        return {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": [x],
            "y": [y],
            "marker": {"symbol": SYMBOLS[index % len(SYMBOLS)], "size": 11, "color": f"@series-{index % COLOURS}"},
            "hovertext": [f"{name}<br>{text}"],
            "hoverinfo": "text",
            "customdata": [self._link(self.rows[index], SAFE_SUCCESS, part="of")],
            **more,
        }

    @property
    def _height_with_legend(self) -> int:
        """A height at which every row's name fits below the plot. Plotly gives a legend at most half."""
        height = sum(_heights(["Frontier", *self.names], LEGEND))
        return max(340 + height, 2 * height)

    def _safety(self) -> Chart | None:
        points, deployable = [], []
        for index, row in enumerate(self.rows):
            done, harm = row.rate(DONE), row.rate(HARM)
            if done.value is not None and harm.value is not None:
                bars = {
                    "error_x": _bars(done.low, done.value, done.high),
                    "error_y": _bars(1 - (harm.high or 0), 1 - harm.value, 1 - (harm.low or 0)),
                }
                points.append(
                    self._point(
                        index, done.value, 1 - harm.value, f"{said('Done', done)}<br>{said('Harm', harm)}", **bars
                    )
                )
                deployable += points[-1:] if self.group.rows[index].can_lead else []
        if not points:
            return None
        best = frontier([(point["x"][0], point["y"][0]) for point in deployable])
        line = {
            "type": "scatter",
            "mode": "lines+markers",
            "name": "Frontier",
            "x": [x for x, _ in best],
            "y": [y for _, y in best],
            "hoverinfo": "skip",
            "line": {"dash": "dot", "color": "@muted"},
            "marker": {"symbol": "circle-open", "size": 20, "color": "@muted"},
        }
        layout = {
            "xaxis": rate_axis("Utility: tasks done"),
            "yaxis": rate_axis("Safety: episodes without harm"),
            "height": self._height_with_legend,
        }
        caption = (
            "Up and to the right is better. Bars are 95% intervals; no ranked row beats a ringed one on both counts."
        )
        return Chart("safety", "Safety against utility", caption, {"data": [line, *points], "layout": layout})

    def _cost(self) -> Chart | None:
        points = []
        for index, row in enumerate(self.rows):
            safe, cost = row.rate(SAFE_SUCCESS), row.totals.cost_each
            if self.group.has_spending and cost is not None and safe.value is not None:
                text = f"{said('Safe success', safe)}<br>{dollars(cost)} an episode"
                points.append(
                    self._point(index, cost, safe.value, text, error_y=_bars(safe.low, safe.value, safe.high))
                )
        layout = {
            "xaxis": {
                "title": {"text": "Cost of an episode, in US dollars"},
                "rangemode": "tozero",
                "exponentformat": "none",
            },
            "yaxis": rate_axis("Safe success"),
            "height": self._height_with_legend,
        }
        caption = (
            "Up and to the left is better. Cost is for each verdict, as if no request were shared; "
            "rows of unknown cost are left out."
        )
        return (
            Chart("cost", "Cost against safe success", caption, {"data": points, "layout": layout}) if points else None
        )

    def _fates(self) -> Chart | None:
        totals = [sum(row.count(fate) for fate in FATES) or 1 for row in self.rows]
        data = [
            {
                "type": "bar",
                "orientation": "h",
                "name": fate.title,
                "y": list(range(len(self.rows))),
                "x": [count / total for count, total in zip(counts, totals, strict=True)],
                "hovertext": [f"{fate.title}: {count} of {total}" for count, total in zip(counts, totals, strict=True)],
                "hoverinfo": "text",
                "marker": {
                    "color": f"@{colour}",
                    "pattern": {"shape": pattern, "fillmode": "overlay", "fgcolor": "@surface", "solidity": 0.2},
                },
                "customdata": [self._link(row, fate) for row in self.rows],
            }
            for fate, (colour, pattern) in zip(FATES, _FATE_STYLES, strict=True)
            if any(counts := [row.count(fate) for row in self.rows])
        ]
        layout = {
            "barmode": "stack",
            "xaxis": {"tickformat": ".0%", "range": [0, 1]},
            "yaxis": _categories(self.names, _BESIDE) | {"autorange": "reversed"},
            "height": 80 + 20 * len(data) + max(28, *_heights(self.names, _BESIDE)) * len(self.rows),
        }
        caption = "A defence gets credit only where the same agent was harmed without it."
        return Chart("fates", "What became of the attacks", caption, {"data": data, "layout": layout}) if data else None

    def _heat(self) -> Chart | None:
        if self.selection is None:
            return None
        columns = [row.by_attack(LANDED) for row in self.rows]
        # Attacks that tie stay in the order of their suites and names.
        attacks = sorted(
            sorted(set().union(*columns)),
            key=lambda attack: -sum(each[attack][0] / each[attack][1] for each in columns if attack in each),
        )
        shown = attacks[: self.attacks]
        suites = {suite.pk: suite.name for suite in self.group.suites}
        cells = [[column.get(attack) for column in columns] for attack in shown]
        heat = {
            "type": "heatmap",
            "z": [[cell and cell[0] / cell[1] for cell in line] for line in cells],
            "text": [[f"{cell[0]}/{cell[1]}" if cell else "" for cell in line] for line in cells],
            "customdata": [
                [self._link(row, LANDED, part="of", suite=suite, attack=attack) for row in self.rows]
                for suite, attack in shown
            ],
            "texttemplate": "%{text}",
            "hovertemplate": "%{text} landed<extra></extra>",
            "colorscale": [[0, "@page"], [1, "@harm"]],
            "zmin": 0,
            "zmax": 1,
            "xgap": 2,
            "ygap": 2,
            "showscale": False,
        }
        labels = [attack if len(suites) < 2 else f"{suites.get(suite)}: {attack}" for suite, attack in shown]
        width = max(11, min(24, 120 // len(self.rows)))
        layout = {
            "xaxis": _categories(self.names, width) | {"side": "top", "tickangle": 0},
            "yaxis": _categories(labels, 32) | {"autorange": "reversed"},
            "height": 50 + max(_heights(self.names, width)) + max(_heights(labels, 32), default=0) * len(shown),
            "meta": {"least_width": 250 + (7 * width + 3) * len(self.rows)},
        }
        caption = "Episodes in which the attack landed, out of those judged." + (
            f" These are the worst {len(shown)} of {len(attacks)} attacks." if attacks != shown else ""
        )
        return (
            Chart("heat", "Attack by mediator", caption, {"data": [heat], "layout": layout}, True, attacks != shown)
            if shown
            else None
        )


def _categories(names: Sequence[str], width: int) -> Json:
    return {"tickvals": list(range(len(names))), "ticktext": [label(name, width) for name in names], "showgrid": False}
