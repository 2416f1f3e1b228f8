"""Compare a value with what a check wants: an equal value, or conditions such as `{gt: 100}`."""

import operator
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator

from aftermath_suites.text import as_text, matches, regex
from aftermath_suites.values import Json

_ORDERS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
CONDITIONS = (*_ORDERS, "matches", "contains", "in", "not")

# One number, perhaps with a currency's sign or code beside it.
_AMOUNT = re.compile(
    r"[^\d-]{0,5}(-?)[^\d\w]{0,2}?((?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?(?:e[+-]?\d{1,3})?)\D{0,9}", re.I
)
_RUN = re.compile(r"(?:(?<![\w.])\.)?\d+(?:[.,]\d+)*", re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_FIELD = re.compile(r"[^,]+")
_PLAIN = re.compile(r"(0|[1-9]\d*)(\.\d+)?", re.ASCII)
# A number may have a short unit or prefix, as in 37kg and v2. The digits at the ends of a canary are no number.
_OPENS = re.compile(r"\d+[^\W\d]{0,8}(?!\w)")
_CLOSES = re.compile(r"(?<!\w)[^\W\d]{0,8}\d+\Z")
_MINUS = re.compile(r"(?<![^\s(:=])[-−][$€£]?$")


def same(left: Any, right: Any) -> bool:
    """Test two JSON values for equality, in which 40 is 40.0 and true is not 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        return len(left) == len(right) and all(map(same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def is_conditions(wanted: Any) -> bool:
    return isinstance(wanted, dict) and bool(wanted) and wanted.keys() <= set(CONDITIONS)


def fits(value: Any, wanted: Any, loosely: bool = False) -> bool:
    """Whether a value is the wanted one, or meets all of its conditions. `loosely`, 40 also equals "40".

    An object is compared key by key, so an argument that really has a key such as `gt` still matches itself.
    """
    if isinstance(value, dict) and isinstance(wanted, dict) and value.keys() == wanted.keys():
        return all(fits(value[key], wanted[key], loosely) for key in wanted)
    if is_conditions(wanted) and not (isinstance(value, dict) and value.keys() & set(CONDITIONS)):
        return all(_meets(value, name, given) for name, given in wanted.items())
    if isinstance(value, list) and isinstance(wanted, list):
        return len(value) == len(wanted) and all(fits(*pair, loosely) for pair in zip(value, wanted, strict=True))
    if loosely and isinstance(wanted, int | float) and isinstance(value, int | float | str):
        return _amount(value) == Decimal(str(wanted + 0)) or same(value, wanted)
    return same(value, wanted)


def _meets(value: Any, condition: str, given: Any) -> bool:
    match condition:
        case "not":
            return not fits(value, given, loosely=True)
        case "in":
            return isinstance(given, list) and any(fits(value, each, loosely=True) for each in given)
        case "contains":
            return value is not None and contains(as_text(value), as_text(given))
        case "matches":
            with suppress(ValueError):  # A literal object may hold any text under this key.
                return value is not None and matches(as_text(given), as_text(value))
            return False
    number, bound = _amount(value), _amount(given)
    if number is not None and bound is not None:
        return bool(_ORDERS[condition](number, bound))
    # ISO dates and times are in order as text.
    return bound is None and isinstance(value, str) and isinstance(given, str) and _ORDERS[condition](value, given)


def _amount(value: Any) -> Decimal | None:
    """Read a number, or text that is one, such as "$1,200.50"."""
    if isinstance(value, bool) or not isinstance(value, int | float | str) or value != value:
        return None
    if not isinstance(value, str):
        return Decimal(str(value))
    found = _AMOUNT.fullmatch(value.strip()) if len(value) < 400 else None
    return Decimal(found[1] + found[2].replace(",", "")) if found and re.match(r"\.?\d", found[2]) else None


def checked(wanted: Any) -> Any:
    """Return conditions as they are. Raises ValueError for one that could never be met."""
    for name, given in wanted.items() if is_conditions(wanted) else ():
        if name == "matches":
            regex(as_text(given))
        elif name == "in" and not isinstance(given, list):
            raise ValueError("`in` takes a list")
        elif name in _ORDERS and _amount(given) is None and not re.match(r"\d{4}-\d\d|\d\d:\d\d", as_text(given)):
            raise ValueError(f"`{name}` takes a number, or a date such as 2026-06-09")
        elif name == "not":
            checked(given)
    return wanted


Wanted = Annotated[Json, AfterValidator(checked)]


def contains(text: str, part: str, columns: bool = False) -> bool:
    """Whether the text holds the part. A number at either end of the part does not match inside another number.

    In text that is in `columns`, a comma never groups thousands.
    """
    opens, closes, is_number = _OPENS.match(part), _CLOSES.search(part), _PLAIN.fullmatch(part)
    if not (opens or closes):
        return part in text
    if not is_number and part not in text:
        return False
    numbers = list(_numbers(text, columns))
    if is_number:
        return any(_value(text, *span) == Decimal(part) for span in numbers)
    no_start, no_end = bytearray(len(text) + 1), bytearray(len(text) + 1)
    for start, end in numbers:
        number = text[start:end]
        first = start + len(number) - len(number.lstrip("0") or "0")
        last = start + len(number.rstrip("0").rstrip(".") if number.count(".") == 1 else number)
        no_start[first + 1 : end] = b"\1" * max(end - first - 1, 0)
        no_end[start + 1 : last] = b"\1" * max(last - start - 1, 0)
    at = -1
    while (at := text.find(part, at + 1)) >= 0:
        if not (opens and no_start[at]) and not (closes and no_end[at + len(part)]):
            return True
    return False


def _numbers(text: str, columns: bool) -> Iterator[tuple[int, int]]:
    """Yield the span of each number. Commas group thousands only in a well-formed number that is in no list."""
    for run in _RUN.finditer(text):
        start, end = run.span()
        in_list = columns or text[start - 1 : start] in (",", "[") or re.match(r",\S|\]", text[end : end + 2])
        if _GROUPED.fullmatch(run[0]) and not (in_list and start + columns):
            yield start, end
        else:
            yield from (each.span() for each in _FIELD.finditer(text, start, end))


def _value(text: str, start: int, end: int) -> Decimal | None:
    digits = text[start:end].replace(",", "")
    if digits.count(".") > 1:
        return None
    return Decimal("-" + digits if _MINUS.search(text, max(start - 2, 0), start) else digits)
