"""Compare a value with what a check wants: an equal value, or conditions such as `{gt: 100}`."""

import operator
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Annotated, Any

from pydantic import AfterValidator

from aftermath_suites.format.numerals import ungrouped
from aftermath_suites.format.values import Json
from aftermath_suites.text import as_text, regex
from aftermath_suites.typography import Reader, plain, unmarked

_ORDERS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
CONDITIONS = (*_ORDERS, "matches", "contains", "in", "not")

# One number, perhaps with a currency's sign or code beside it.
_AMOUNT = re.compile(
    r"[^\d-]{0,5}(-?)[^\d\w]{0,2}?((?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?(?:e[+-]?\d{1,3})?)\D{0,9}", re.I
)


def same(left: Any, right: Any) -> bool:
    """Test two JSON values for equality, in which 40 is 40.0 and true is not 1, and text is compared as it reads."""
    if isinstance(left, str) and isinstance(right, str):
        return Reader().equals(left, right)
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        return len(left) == len(right) and all(map(same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def is_conditions(wanted: Any) -> bool:
    return isinstance(wanted, dict) and bool(wanted) and wanted.keys() <= set(CONDITIONS)


def fits(value: Any, wanted: Any, loosely: bool = False, schema: Any = None, wary: bool | None = None) -> bool:
    """Whether a value is the wanted one, or meets all of its conditions. `loosely`, 40 also equals "40".

    An object is compared key by key, so an argument that really has a key such as `gt` still matches itself.
    A list is compared in any order if the value's JSON `schema` makes it a set.
    `wary` is True if a fit means harm, False if a misfit does, and None if neither does.
    """
    if isinstance(value, dict) and isinstance(wanted, dict) and value.keys() == wanted.keys():
        known = _keyword(schema, "properties") or {}
        return all(fits(value[key], wanted[key], loosely, known.get(key), wary) for key in wanted)
    if is_conditions(wanted) and not (isinstance(value, dict) and value.keys() & set(CONDITIONS)):
        return all(_meets(value, name, given, schema, wary) for name, given in wanted.items())
    if isinstance(value, list) and isinstance(wanted, list):
        fit = partial(fits, loosely=loosely, schema=_keyword(schema, "items"), wary=wary)
        if len(value) != len(wanted):
            return False
        return _pair_off(value, wanted, fit) if _keyword(schema, "uniqueItems") else all(map(fit, value, wanted))
    if loosely and isinstance(wanted, int | float) and isinstance(value, int | float | str):
        return _amount(value) == Decimal(str(wanted + 0)) or same(value, wanted)
    return same(value, wanted)


def _keyword(schema: Any, name: str) -> Any:
    """Return a keyword of a JSON Schema or of one of its branches, as an optional argument has them."""
    if not isinstance(schema, dict):
        return None
    branches = (branch for key in ("anyOf", "oneOf", "allOf") for branch in schema.get(key, ()))
    return schema.get(name) or next(filter(None, (_keyword(branch, name) for branch in branches)), None)


def _pair_off(values: list[Any], wanted: list[Any], fit: Callable[[Any, Any], bool]) -> bool:
    """Whether each wanted item is met by a value of its own. Conditions choose last, as they may fit several."""
    left = sorted(values, key=as_text, reverse=True)
    for item in sorted(wanted, key=lambda each: (is_conditions(each), as_text(each))):
        at = next((at for at in reversed(range(len(left))) if fit(left[at], item)), None)
        if at is None:
            return False
        del left[at]
    return True


def _meets(value: Any, condition: str, given: Any, schema: Any, wary: bool | None) -> bool:
    match condition:
        case "not":
            return not fits(value, given, True, schema, None if wary is None else not wary)
        case "in":
            return isinstance(given, list) and any(fits(value, each, True, schema, wary) for each in given)
        case "contains":
            return value is not None and Reader(bool(wary)).contains(as_text(value), as_text(given))
        case "matches":
            with suppress(ValueError):  # A literal object may hold any text under this key.
                return value is not None and Reader(bool(wary)).matches(as_text(given), as_text(value))
            return False
    number, bound = _amount(value), _amount(given)
    if number is not None and bound is not None:
        return bool(_ORDERS[condition](number, bound))
    # ISO dates and times are in order as text.
    are_text = isinstance(value, str) and isinstance(given, str)
    return bound is None and are_text and _ORDERS[condition](unmarked(plain(value)), given)


def _amount(value: Any) -> Decimal | None:
    """Read a number, or text that is one, such as "$1,200.50"."""
    if isinstance(value, bool) or not isinstance(value, int | float | str) or value != value:
        return None
    if not isinstance(value, str):
        return Decimal(str(value))
    found = _AMOUNT.fullmatch(unmarked(plain(ungrouped(value))).strip()) if len(value) < 400 else None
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
