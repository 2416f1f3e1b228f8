"""What is wrong with an input, and where."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

from aftermath_suites.text import encodable


@dataclass(frozen=True)
class Problem:
    cause: str
    file: str | None = None
    line: int | None = None
    subject: str | None = None

    def __post_init__(self) -> None:
        # It quotes the input, and is then printed or stored.
        for name in ("cause", "file", "subject"):
            object.__setattr__(self, name, (text := getattr(self, name)) and encodable(text))

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file and self.line else self.file
        return ": ".join(part for part in (place, self.subject, self.cause) if part)

    @property
    def summary(self) -> str:
        """The problem's text without its file and line."""
        return f"{self.subject}: {self.cause}" if self.subject else self.cause

    def as_json(self) -> dict[str, str | int | None]:
        return {"message": str(self), "file": self.file, "line": self.line}


class BadInput(Exception):
    """Raised when the user's input cannot be used. Its message is fit to show them.

    `field` is the part of a request that is at fault, where that is known.
    """

    def __init__(self, *problems: Problem | str, field: str | None = None) -> None:
        self.field = field
        found = (Problem(problem) if isinstance(problem, str) else problem for problem in problems)
        distinct = dict.fromkeys(found)
        files = {file: rank for rank, file in enumerate(dict.fromkeys(problem.file for problem in distinct))}
        self.problems = tuple(sorted(distinct, key=lambda problem: (files[problem.file], problem.line or 0)))
        super().__init__("\n".join(map(str, self.problems)))


class PastLimit(BadInput):
    """Raised when the input is past one of the stated limits, so nothing of it is kept."""


class Unclear(BadInput):
    """Raised when the user has to choose: the `column` of a list, the suite to `pick` from several, or a `name`.

    `options` maps each possible answer to a preview of it. The message also says how a command takes the answer.
    """

    def __init__(self, question: Problem, field: str, options: Mapping[str, str]) -> None:
        self.question, self.options = question, dict(list(options.items())[:200])
        listed = [f"`{name[:100]}` ({text})" if text else f"`{name[:100]}`" for name, text in self.options.items()]
        how = f"choose with --{field}: {', '.join(listed[:12])}" + ", …" * (len(listed) > 12)
        super().__init__(replace(question, cause=f"{question.cause}; {how}"), field=field)


def each_once(warnings: Iterable[Problem]) -> list[Problem]:
    """Merge warnings that say the same thing into the first, which then names the other places."""
    alike: dict[str, list[Problem]] = {}
    for warning in dict.fromkeys(warnings):
        alike.setdefault(warning.summary, []).append(warning)
    merged = []
    for first, *others in alike.values():
        places = [
            f"line {each.line}" if each.line and each.file == first.file else str(each.file) for each in others[:5]
        ]
        more = f" and {len(others) - 5:,} more" if len(others) > 5 else ""
        merged.append(replace(first, cause=f"{first.cause} (also at {', '.join(places)}{more})") if others else first)
    return merged


@contextmanager
def in_field(name: str) -> Iterator[None]:
    """Blame this field for any BadInput in the block that names none."""
    try:
        yield
    except BadInput as error:
        error.field = error.field or name
        raise


def unknown(noun: str, name: str, known: Iterable[str]) -> str:
    """Say that a name is unknown, and offer the nearest known one, or else all of them."""
    choices = sorted(known)
    if nearest := get_close_matches(name[:100], choices, n=1):
        return f"unknown {noun} {name!r}; did you mean {nearest[0]!r}?"
    return f"unknown {noun} {name!r}" + (f"; choose from {', '.join(choices[:30])}" if choices else "")


def with_path(error: Mapping[str, Any]) -> str:
    """Word one of pydantic's errors, after the dotted path of the value at fault."""
    return f"{'.'.join(map(str, error['loc']))}: {error['msg']}"
