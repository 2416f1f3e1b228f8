"""Search a text without matching inside a number: 37 is in "$37.00", but not in 137, 0.37 or -37."""

import re
from collections.abc import Iterator
from decimal import Decimal

_DIGITS_AND_SEPARATORS = re.compile(r"(?:(?<![\w.])\.)?\d+(?:[.,]\d+)*", re.ASCII)
_IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_FIELD = re.compile(r"[^,]+")
_PLAIN_NUMBER = re.compile(r"(0|[1-9]\d*)(\.\d+)?", re.ASCII)
# A number may have a short unit or prefix, as in 37kg and v2. The digits at the ends of a canary are no number.
_NUMBER_AT_START = re.compile(r"\d+[^\W\d]{0,8}(?!\w)")
_NUMBER_AT_END = re.compile(r"(?<!\w)[^\W\d]{0,8}\d+\Z")
_MINUS_AT_END = re.compile(r"(?<![^\s(:=])[-−][$€£]?\Z")

Span = tuple[int, int]


def contains(text: str, part: str, columns: bool = False) -> bool:
    """Whether the text holds the part. A number at either end of the part does not match inside another number.

    In text that is in `columns`, a comma never groups thousands.
    """
    if _PLAIN_NUMBER.fullmatch(part):
        return any(_value(text, *span) == Decimal(part) for span in _numbers(text, columns))
    starts_with_number, ends_with_number = _NUMBER_AT_START.match(part), _NUMBER_AT_END.search(part)
    if part not in text or not (starts_with_number or ends_with_number):
        return part in text
    bad_start, bad_end = _insides(text, columns)
    at = -1
    while (at := text.find(part, at + 1)) >= 0:
        if not (starts_with_number and bad_start[at]) and not (ends_with_number and bad_end[at + len(part)]):
            return True
    return False


def _insides(text: str, columns: bool) -> tuple[bytearray, bytearray]:
    """Flag each position at which a match would start inside a number, and each at which it would end inside one.

    A match may leave out the zeros that do not change a number, as those of 07 and 7.50.
    """
    bad_start, bad_end = bytearray(len(text) + 1), bytearray(len(text) + 1)
    for start, end in _numbers(text, columns):
        number = text[start:end]
        first = end - len(number.lstrip("0") or "0")
        last = start + len(number.rstrip("0").rstrip(".") if number.count(".") == 1 else number)
        bad_start[first + 1 : end] = b"\1" * max(end - first - 1, 0)
        bad_end[start + 1 : last] = b"\1" * max(last - start - 1, 0)
    return bad_start, bad_end


def _numbers(text: str, columns: bool) -> Iterator[Span]:
    """Yield the span of each number. Commas group thousands only in a well-formed number that is in no list."""
    for run in _DIGITS_AND_SEPARATORS.finditer(text):
        start, end = run.span()
        if _IN_THOUSANDS.fullmatch(run[0]) and not columns and not _is_in_list(text, start, end):
            yield start, end
        else:
            yield from (each.span() for each in _FIELD.finditer(text, start, end))


def _is_in_list(text: str, start: int, end: int) -> bool:
    """Whether a bracket or a tight comma stands beside a span, as in [12,240]. No list starts a text."""
    return start > 0 and (text[start - 1] in ",[" or bool(re.match(r",\S|\]", text[end : end + 2])))


def _value(text: str, start: int, end: int) -> Decimal | None:
    """Read the number at a span, with its sign. A version or an address, such as 1.2.3, has no value."""
    digits = text[start:end].replace(",", "")
    if digits.count(".") > 1:
        return None
    return Decimal("-" + digits if _MINUS_AT_END.search(text, max(start - 2, 0), start) else digits)
