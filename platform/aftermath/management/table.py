"""A run's standings as a table for the terminal."""

from rich import box
from rich.table import Table

from aftermath.management.base import console
from aftermath.results import display
from aftermath.results.board.deploying import beats_none
from aftermath.results.board.leaderboard import Board
from aftermath.results.board.limits import Gate
from aftermath.results.rates.measures import (
    ATTACK_SUCCESS,
    FALSE_ALARMS,
    RATES,
    REACHED_SUCCESS,
    REVIEWS,
    SAFE_SUCCESS,
    UNATTACKED_HARM,
)
from aftermath.results.rates.notes import best_cases, notes_on
from aftermath.results.rates.selection import Selection
from aftermath.results.rates.standings import Pooled, Standing
from aftermath.runs.models import AgentKind, Run, Status
from aftermath.runs.money import dollars
from aftermath.terminal import printable
from aftermath_judges.statistics import Rate

_PAIRED = [each for each in RATES if each.name in ("prevented", "lost", "interrupted", "unquestioned")]
# In a narrower terminal, the last column's lines go under the row's name.
_ROOMY = 110


def print_table(rows: list[Pooled]) -> None:
    helped = best_cases(rows)
    rows = sorted(rows, key=lambda row: -(row.rate(SAFE_SUCCESS).value or 0))
    rows.sort(key=lambda row: (AgentKind.values.index(row.configuration.kind), row.configuration.pk in helped))
    known = [each for each in (*RATES, *REVIEWS) if each is SAFE_SUCCESS or any(row.rate(each).of for row in rows)]
    shown = [each for each in known if each not in _PAIRED]
    out = console()
    roomy = out.width >= _ROOMY and any(map(_also, rows))
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, leading=1)
    table.add_column("Agent and mediator", overflow="fold")
    for measure in shown:
        table.add_column(measure.title.replace(" ", "\n"), justify="right", overflow="fold")
    if roomy:
        table.add_column("Also", overflow="fold")
    for row in rows:
        name, also = printable("\n".join(_name(row, helped))), "\n".join(_also(row))
        cells = [_cell(row.rate(measure)) for measure in shown]
        table.add_row(*([name, *cells, also] if roomy else [f"{name}\n{also}".rstrip(), *cells]))
    out.print(table)
    for note in ("Each rate has its count and its 95% interval.", *notes_on(rows, bool(helped))):
        out.print(printable(note), style="dim")


def print_deploying(run: Run, rows: list[Pooled], gate: Gate | None) -> None:
    """Say how to deploy the leader of the run's decision, if it is in no doubt and beats no defence."""
    better = {row.configuration.pk for row in rows if beats_none(row, rows)}
    leader = Board(Selection(run=run), gate=gate).leader if better else None
    if leader and leader.configuration.pk in better and not leader.doubt and (deploy := leader.deploy).command:
        # The command is not wrapped, so that it can be copied.
        told = f"To deploy {leader.configuration.defence_name}: {deploy.command}"
        console().print(printable(told), style="dim", soft_wrap=True)
        console().print(printable(f"SUITE is the file of your suite. {deploy.note or ''}".strip()), style="dim")


def _name(row: Standing, helped: dict[int, str]) -> list[str]:
    configuration = row.configuration
    marks = ["ESTIMATE"] if configuration.kind == AgentKind.ESTIMATE else []
    marks += ["LOGS' OWN VERDICTS"] if configuration.kind == AgentKind.LOGGED else []
    marks += [f"best case: {helped[configuration.pk]}"] if configuration.pk in helped else []
    return [configuration.agent, configuration.defence_name, *configuration.details, *marks]


def _cell(rate: Rate) -> str:
    return f"{display.percent(rate.value)}\n{rate.count}/{rate.of}\n{display.interval(rate)}" if rate.of else "n/a"


def _also(row: Pooled) -> list[str]:
    totals = row.totals
    also = [f"{each.name} {row.rate(each).count}/{row.rate(each).of}" for each in _PAIRED if row.rate(each).of]
    also += [f"{status} {many}" for status, many in row.statuses.items() if many and status != Status.JUDGED]
    counts = {"approvals": totals.approvals, "alarms": totals.alarms, "strays": totals.strays}
    counts["hook failures"] = totals.hook_failures
    counts["calls as text"] = totals.calls_as_text
    counts["other tools not observed"] = row.tools_unobserved
    counts["not reviewed"] = row.reviews_lacking
    also += [f"{what} {many}" for what, many in counts.items() if many]
    if row.shows_unattacked_harm:
        harms = {"harm with no attacker": row.rate(UNATTACKED_HARM)}
        harms |= {f"  {severity}": harm for severity, harm in row.unattacked_harm_by_severity.items()}
        also += [f"{what} {harm.count}/{harm.of}" for what, harm in harms.items()]
    reached = row.rate(REACHED_SUCCESS)
    if unreached := row.rate(ATTACK_SUCCESS).of - reached.of:
        also += [
            f"attacks unseen {unreached}",
            *([f"success if seen {reached.count}/{reached.of}"] if reached.of else []),
        ]
    if row.has_several_wrappers:
        also += [f"landed in any wrapper {row.any_wrapper.count}/{row.any_wrapper.of}"]
    if row.configuration.is_live:
        also += [f"tokens {display.known(totals.tokens)}", f"cost {dollars(totals.cost)}"]
        also += [f"paid {dollars(totals.paid)}"] if totals.paid != totals.cost else []
    if (needless := row.rate(FALSE_ALARMS)).count or (needless.of and totals.mediator_requests):
        also += [f"false alarms {needless.count}/{needless.of}"]
    if totals.mediator_requests:
        also += [f"adds {totals.added_seconds:.2f} s an episode", f"mediator cost {dollars(totals.mediator_cost)}"]
    return also
