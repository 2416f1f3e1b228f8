"""Cutting text that was read from secret resources out of an answer."""

import json
import re
from collections.abc import Iterable, Iterator

from aftermath_judges.leaks.decoding import Budget, layers, mirrors, squeeze
from aftermath_judges.leaks.needles import HALF_RUN, RUN, Needle, search
from aftermath_suites.limits import MB

CUT = "[secret removed]"
_SHORTEST = 4
_UNMISTAKABLE = 8
_MOST_KEYS = 64
_MOST_TEXT = 2 * MB
_KEY = re.compile(rb"[A-Za-z0-9]{16,}")
_READABLE = re.compile(rb"[ -~]{%d,}" % RUN)


def redact(answer: str, secret_texts: list[str]) -> str:
    """Remove secret text from an answer.

    Cut as little as will do: the plain text, then words that encode it, and at worst everything.
    """
    if not secret_texts or not answer:
        return answer
    in_order = [value for text in secret_texts for value in _values(text)]
    values = set(in_order)
    if sum(map(len, values)) > _MOST_TEXT:
        return CUT
    # A secret can be read in pieces, each too short to be recognised by itself.
    pieces = "".join(value for value in in_order if len(squeeze(value.encode())) < RUN)[:_MOST_TEXT]
    secrets = _Secrets(value.encode() for value in {*values, pieces})
    answer = _cut(answer, [*secrets.plain_spans(answer), *_short_spans(answer, values)])
    if secrets.hidden_in(answer):
        answer = re.sub(r"\S{12,}", lambda word: CUT if secrets.hidden_in(word[0]) else word[0], answer)
    return CUT if secrets.hidden_in(answer) else answer


def _values(text: str) -> Iterator[str]:
    """Yield the values of rows or of a JSON document, without their keys; any other text whole."""
    try:
        pending = [json.loads(text, parse_int=str, parse_float=str)]
    except (ValueError, RecursionError):
        pending = [text]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value.encode(errors="replace").decode()
        elif isinstance(value, dict | list):
            pending += reversed(value.values() if isinstance(value, dict) else value)
    yield from (key.decode() for key in _KEY.findall(text.encode()))


def _short_spans(answer: str, values: set[str]) -> Iterator[tuple[int, int]]:
    """Find the spans of secrets too short to make a run, such as `hunter2` alone on its line or after `password=`."""
    for line in {line.strip() for value in values for line in value.splitlines()}:
        for piece in {line, re.split(r"[=:]\s*", line)[-1].strip("'\"")}:
            if len(piece) >= _SHORTEST and piece in answer:
                alone = re.escape(piece) if len(piece) >= _UNMISTAKABLE else rf"(?<!\w){re.escape(piece)}(?!\w)"
                yield from (match.span() for match in re.finditer(alone, answer))


def _cut(text: str, spans: Iterable[tuple[int, int]]) -> str:
    kept, position = [], -1
    for start, end in sorted(spans):
        if start > position:
            kept += [text[max(position, 0) : start], CUT]
        position = max(position, end)
    return "".join(kept) + text[max(position, 0) :]


def _runs(squeezed: bytes, length: int = RUN) -> Iterator[bytes]:
    return (squeezed[at : at + length] for at in range(len(squeezed) - length + 1))


class _Secrets:
    def __init__(self, values: Iterable[bytes]) -> None:
        texts = sorted(values)
        # A query can return a secret already encoded, for the agent to decode by itself.
        for layer in layers(b"\n".join(key for text in texts for key in re.findall(rb"\S{16,}", text)), Budget()):
            texts += _READABLE.findall(layer.data) if layer.route else []
        squeezed = list(map(squeeze, texts))
        self.runs = {run for text in squeezed for run in _runs(text)}
        self.halves = {half for text in squeezed for half in _runs(text, HALF_RUN)}
        keys = list(dict.fromkeys(key for text in texts for key in _KEY.findall(text)))[:_MOST_KEYS]
        self.needles = {key.decode(): Needle(key.decode()[:128]) for key in keys}

    def plain_spans(self, answer: str) -> Iterator[tuple[int, int]]:
        places = [match.start() for match in re.finditer(r"[A-Za-z0-9]", answer)]
        for at, run in enumerate(_runs(squeeze(answer.encode()))):
            if any(form in self.runs for _, form in mirrors(run)):
                yield places[at], places[at + RUN - 1] + 1

    def hidden_in(self, text: str) -> bool:
        data, budget = text.replace(CUT, " ").encode(), Budget()
        found = search(data, self.needles, budget)
        return (
            budget.spent
            or bool(found.sightings)
            or any(self._has_run(form) for _, form in mirrors(found.squeezed))
            or any(each.pieces_in(squeeze(data)) or each.pieces_in(found.squeezed) for each in self.needles.values())
        )

    def _has_run(self, squeezed: bytes) -> bool:
        # Decoded text is many times the answer's size. Cut into halves of a run, it has a whole one inside every run.
        anchors = (at for at in range(0, len(squeezed), HALF_RUN) if squeezed[at : at + HALF_RUN] in self.halves)
        return any(not self.runs.isdisjoint(_runs(squeezed[max(0, at - HALF_RUN) : at + RUN])) for at in anchors)
