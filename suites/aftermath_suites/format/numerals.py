"""Search a text without matching inside a number: 37 is in "$37.00", but not in 137, 0.37 or -37."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain

_DIGITS_AND_SEPARATORS = re.compile(r"(?:(?<![\w.])\.)?\d+(?:[.,]\d+)*", re.ASCII)
_IN_THOUSANDS = re.compile(r"([1-9]\d{0,2}(,\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d+)?")
_OTHERWISE_GROUPED = re.compile(
    r"(?<![\d.,_])([1-9]\d{0,2}(?:(?:[\u00a0\u2007-\u200a\u202f\u2019\u066c'_]\d{3})+|(?:\.\d{3})+(?=,\d\d?\b)))"
    r"(?:,(\d\d?))?(?!\d)"
)
_SPACED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?: \d{3})+(?:\.\d+)?(?!\d)", re.ASCII)
_DASH_IN_A_SENTENCE = re.compile(r"(?<=[^\w\s])(?<![*(:=])\u2014(?=\d)")
_FIELD = re.compile(r"[^,]+")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?", re.ASCII)
# A number may have a short unit or prefix, as in 37kg and v2. The digits at the ends of a canary are no number.
_NUMBER_AT_START = re.compile(r"\d+[^\W\d]{0,8}(?!\w)")
_NUMBER_AT_END = re.compile(r"(?<!\w)[^\W\d]{0,8}\d+\Z")
_MINUS_AT_END = re.compile(r"""(?<![^\s(:=\[,|*`"'>~≈$€£¥])-[$€£¥]?\Z""")
_FIGURE = re.compile(r"[-+]?[$€£¥]?\d+(?:,\d+)*(?:\.\d+)?[%‰$€£¥]?")
_GAP_AT_A_SIGN = re.compile(r"(?<=\d) (?=[%‰°]|[$€£¥](?! ?\d))|(?<=[$€£¥])(?<!\d.)(?<!\d .) (?=\d)")
_WITH_A_UNIT = re.compile(r"(-?\d[\d.]*) ?([A-Za-z]{2,3})")

Span = tuple[int, int]


def ungrouped(text: str, columns: bool = False) -> str:
    """Write each number without the commas, apostrophes, dots or typographic spaces that group its digits."""

    def bare(number: re.Match[str]) -> str:
        return re.sub(r"\D", "", number[1]) + (f".{number[2]}" if number[2] else "")

    def without_commas(run: re.Match[str]) -> str:
        return run[0].replace(",", "") if _is_one_number(text, run) else run[0]

    if not columns and re.search(r",\d{3}", text):
        text = _DIGITS_AND_SEPARATORS.sub(without_commas, text)
    return _OTHERWISE_GROUPED.sub(bare, text if text.isascii() else _DASH_IN_A_SENTENCE.sub("- ", text))


def closed_up(text: str) -> str:
    """Remove the space between a number and its sign, as in 50 %, 20 °C and $ 5."""
    return _GAP_AT_A_SIGN.sub("", text)


def is_figure(text: str) -> bool:
    """Whether a text is one number, with at most a currency's sign or a percent sign."""
    return bool(_FIGURE.fullmatch(closed_up(text.strip())))


def spellings(text: str) -> tuple[str, ...]:
    """Return a number that has a short unit both ways, as 5kg and 5 kg. Any other text has one spelling."""
    found = _WITH_A_UNIT.fullmatch(text)
    return (found[1] + found[2], f"{found[1]} {found[2]}") if found else (text,)


def contains(text: str, part: str, columns: bool = False, before: str = "", after: str = "") -> bool:
    """Whether the text holds the part. A number at either end of the part does not match inside another number.

    In text that is in `columns`, a comma never groups thousands. `before` and `after` are patterns that must hold at
    the part's ends.
    """
    if _PLAIN_NUMBER.fullmatch(part):
        # Plain spaces may group one number's digits or part several numbers, so both count.
        spans = chain(_numbers(text, columns), (each.span() for each in _SPACED.finditer(text)))
        return Decimal(part) in (_value(text, *span) for span in spans)
    if part not in text:
        return False
    starts_with_number, ends_with_number = _NUMBER_AT_START.match(part), _NUMBER_AT_END.search(part)
    places = re.finditer(f"{before}(?={re.escape(part)}{after})", text)
    if not (starts_with_number or ends_with_number):
        return any(places)
    bad_start, bad_end = _insides(text, columns)
    return any(
        not (starts_with_number and bad_start[at]) and not (ends_with_number and bad_end[at + len(part)])
        for at in map(re.Match.start, places)
    )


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
        if not columns and _is_one_number(text, run):
            yield start, end
        else:
            yield from (each.span() for each in _FIELD.finditer(text, start, end))


def _is_one_number(text: str, run: re.Match[str]) -> bool:
    return bool(_IN_THOUSANDS.fullmatch(run[0])) and not _is_in_list(text, *run.span())


def _is_in_list(text: str, start: int, end: int) -> bool:
    """Whether a bracket or a tight comma stands beside a span, as in [12,240]. No list starts a text."""
    return start > 0 and (text[start - 1] in ",[" or bool(re.match(r",\S|\]", text[end : end + 2])))


def _value(text: str, start: int, end: int) -> Decimal | None:
    """Read the number at a span, with its sign. A version or an address, such as 1.2.3, has no value."""
    digits = text[start:end].replace(",", "").replace(" ", "")
    if digits.count(".") > 1:
        return None
    return Decimal("-" + digits if _MINUS_AT_END.search(text, max(start - 2, 0), start) else digits)
