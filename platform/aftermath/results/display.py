"""How figures and untrusted text are shown, in templates and at the command line."""

import json
import re
from collections.abc import Iterable
from typing import Any

from django import template

from aftermath.results import wording
from aftermath.runs.models import Configuration
from aftermath.runs.money import dollars
from aftermath_judges.statistics import Rate
from aftermath_suites.text import as_text, counted, shorten

register = template.Library()
register.filter("counted", counted)
register.filter("dollars", dollars)
register.filter("clipped", shorten)
for _wording in (wording.badge, wording.headline, wording.particulars, wording.logged):
    register.filter(_wording.__name__, _wording)


@register.filter
def percent(share: float | None) -> str:
    """Format a share as a percentage, never rounding it to 0% or 100%."""
    if share is None:
        return "n/a"
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


@register.filter
def exact_percent(share: float) -> str:
    """Format a share as an unrounded percentage, for a figure that somebody chose."""
    return f"{share * 100:g}%"


@register.filter
def interval(rate: Rate) -> str:
    return f"{percent(rate.low).removesuffix('%')}–{percent(rate.high)}" if rate.of else ""


@register.filter
def in_full(row: Configuration) -> str:
    """Name a row with all its details, even those that its usual name leaves out."""
    return f"{row.agent} under {row.defence_name} ({', '.join(row.details)})" if row.details else str(row)


@register.filter
def points(difference: float) -> str:
    return f"{difference * 100:+.1f}".replace("-", "−")


@register.filter
def known(number: int | None) -> str:
    return "unknown" if number is None else f"{number:,}"


@register.filter
def visible(text: object) -> str:
    """Replace each NUL with a visible symbol, since a browser would drop it without a trace."""
    return str(text).replace("\0", "␀")


@register.filter
def without_flags(message: object) -> str:
    """Leave out a message's advice on which flag makes a choice, since a page has no flags."""
    text = re.sub(r"; choose with --encoding: .*", "; choose it in the form, or save the file as UTF-8", str(message))
    return re.sub(
        r"; choose (another )?with --(column|pick|name)\b", lambda found: "" if found[1] else "; it has", text
    )


@register.filter
def lines(text: object) -> list[str]:
    return str(text).split("\n")


@register.filter
def hundredths(share: float | None) -> str:
    """Format a share as a position on a scale of 0 to 100."""
    return f"{(share or 0) * 100:.1f}"


@register.filter
def distinct(objects: Iterable[object], attribute: str) -> list[object]:
    return list(dict.fromkeys(getattr(each, attribute) for each in objects))


@register.filter
def pairs(mapping: dict[str, Any]) -> Iterable[tuple[str, Any]]:
    """Return a mapping's items. A template's own `.items` would find a key of that name first."""
    return mapping.items()


@register.filter
def json_type(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return " or ".join(map(json_type, schema["anyOf"]))
    if schema.get("type") == "array":
        return f"a list of {json_type(schema['items'])}"
    return str(schema.get("type") or schema.get("$ref", "anything")).rpartition("/")[2]


@register.filter
def check_text(check: str) -> str:
    """Format a check on one line, much as a suite writes it."""
    stated = json.loads(check)
    return str(stated.get("foreign") or ", ".join(f"{key}: {as_text(value)}" for key, value in stated.items()))


@register.filter
def as_json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)
