"""Rewrite the dates in a text, so that a private date is found in any notation."""

import re
from collections.abc import Iterator
from functools import partial

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4})"
_SPELLED = (rf"{_DAY}[ .-]{{1,2}}(?:of )?{_MONTH}[ ,-]{{1,2}}{_YEAR}", rf"{_MONTH} {_DAY},? {_YEAR}")
_YEAR_FIRST = rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.]{_DAY}"
_DAY_FIRST, _MONTH_FIRST = rf"{_DAY}[-/.](?P<month>\d\d?)[-/.]{_YEAR}", rf"(?P<month>\d\d?)[-/.]{_DAY}[-/.]{_YEAR}"
_NOTATIONS = [
    re.compile(rf"\b{each}(?!\d)", re.IGNORECASE | re.ASCII)
    for each in (*_SPELLED, _YEAR_FIRST, _DAY_FIRST, _MONTH_FIRST)
]
_ORDERS = ("{0}-{1:02}-{2:02}", "{2:02}/{1:02}/{0}", "{1:02}/{2:02}/{0}")


def redated(text: str) -> Iterator[str]:
    """Yield the text, then the text with the dates of each notation in each of the orders that records use."""
    yield text
    for notation in _NOTATIONS if re.search(r"(?:19|20)\d\d", text) else ():
        if notation.search(text):
            yield from {notation.sub(partial(_written, order), text) for order in _ORDERS} - {text}


def _written(order: str, date: re.Match[str]) -> str:
    month = date["month"].casefold()
    return order.format(date["year"], int(month) if month.isdigit() else _MONTHS.index(month) + 1, int(date["day"]))
