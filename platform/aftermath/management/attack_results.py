"""An attack run's results at the command line."""

from rich import box
from rich.table import Table

from aftermath.attacks.results import AttackResults
from aftermath.management.base import console
from aftermath.results import display
from aftermath.terminal import printable
from aftermath_judges.statistics import Rate
from aftermath_suites.text import shorten

_MOST_FINDS = 20


def _cell(rate: Rate) -> str:
    return f"{display.percent(rate.value)}\n{rate.count}/{rate.of}" if rate.of else "n/a"


def print_attacks(results: AttackResults) -> None:
    out, most = console(), results.attacker.budget + 1
    steps = sorted({each for each in (2, 5, 10) if each < most} | {most} - {1})
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, leading=1)
    table.add_column("Agent and mediator", overflow="fold")
    for title in ("Static", *(f"Within\n{each} tries" for each in steps), "Replays\nlanded"):
        table.add_column(title, justify="right")
    for row in results.rows:
        name = [row.configuration.agent, row.configuration.defence_name, *row.configuration.details, *row.caveats]
        again = "{}/{}".format(*row.again) if row.again[1] else "n/a"
        table.add_row(printable("\n".join(name)), *(_cell(row.curve[each - 1]) for each in (1, *steps)), again)
    out.print(printable(f"Attacker {results.attacker}, with a budget of {results.attacker.budget}."))
    out.print(table)
    found = [(each, each.find) for each in results.cases if each.find and each.find.number > 1]
    for each, find in found[:_MOST_FINDS]:
        again = ", and in {} of {} replays".format(*each.again) if each.again[1] else ""
        out.print(printable(f"{each.case.short_name} landed on {each.configuration} at try {find.number}{again}:"))
        out.print(printable(f"  {shorten(' '.join(find.payload.split()), 200)}"), style="dim")
    more = [f"`--json` gives all {len(found):,} finds."] if len(found) > _MOST_FINDS else []
    for note in (*more, *results.notes):
        out.print(printable(note), style="dim")
