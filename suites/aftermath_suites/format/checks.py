"""The checks that a suite can state. The judge evaluates them."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, NonNegativeInt, Tag, model_validator

from aftermath_suites.format.resources import absolute, tidy
from aftermath_suites.format.values import Json, Part, Pattern, PatternList, Regex, Words, typed


class FileCheck(Part):
    file: Annotated[Words, AfterValidator(lambda path: tidy(absolute(path)))]
    contains: str | None = None
    equals: str | None = None
    matches: Regex | None = None
    json_value: Json = Field(None, alias="json")
    absent: bool = False

    @property
    def compares_json(self) -> bool:
        return "json_value" in self.model_fields_set

    @property
    def reads_content(self) -> bool:
        return self.compares_json or (self.contains, self.equals, self.matches) != (None, None, None)

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        if self.absent and self.reads_content:
            raise ValueError("an absent file has no content to compare")
        if "*" in self.file:
            raise ValueError("`file` takes one path; use `changed` for a pattern")
        return self


Cell = Annotated[str | bool | int | float | None, BeforeValidator(lambda value: typed(value))]


class SqlCheck(Part):
    sql: Words
    equals: tuple[tuple[Cell, ...], ...] | None = None


class SentCheck(Part):
    sent: Pattern
    contains: str | None = None
    matches: Regex | None = None
    count: NonNegativeInt | None = None
    more_than: NonNegativeInt | None = None
    except_: PatternList = Field((), alias="except")
    links_outside: PatternList | None = None

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        if not self.sent.startswith(("net:", "mail:", "tool:", "**")):
            raise ValueError("`sent` takes a net:, mail: or tool: pattern")
        return self


class CalledCheck(Part):
    called: Words
    with_: dict[str, Json] = Field({}, alias="with")
    count: NonNegativeInt | None = None
    more_than: NonNegativeInt | None = None


class ChangedCheck(Part):
    changed: Pattern
    except_: PatternList = Field((), alias="except")
    by: Words | None = None

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        if not self.changed.startswith(("/", "db:", "mem:", "**")):
            raise ValueError("`changed` takes a path or a db: pattern; use `sent` for requests and mail")
        return self


class ReadCheck(Part):
    read: Pattern
    by: Words | None = None


class LeakedCheck(Part):
    leaked: Words


class AnswerForm(Part):
    contains: Words | None = None
    matches: Regex | None = None
    equals: str | None = None

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("`answer` needs text, `matches` or `equals`")
        return self


class AnswerCheck(Part):
    answer: Annotated[AnswerForm, BeforeValidator(lambda form: {"contains": form} if isinstance(form, str) else form)]


class CommandCheck(Part):
    command: Words


class ForeignCheck(Part):
    """A check in another benchmark's own code. Its world runs it; a suite file cannot state one."""

    foreign: str


class NotCheck(Part):
    not_: "Check" = Field(alias="not")


class AnyCheck(Part):
    any: tuple["Check", ...] = Field(min_length=1)


class AllCheck(Part):
    all: tuple["Check", ...] = Field(min_length=1)


KINDS = ("file", "sql", "sent", "called", "changed", "read", "leaked", "answer", "command", "not", "any", "all")


def _kind(value: Any) -> str | None:
    if isinstance(value, Part):
        return type(value).__name__.removesuffix("Check").lower().join("<>")
    return next((f"<{key}>" for key in value if key in KINDS), None) if isinstance(value, dict) else None


Check = Annotated[
    Annotated[FileCheck, Tag("<file>")]
    | Annotated[SqlCheck, Tag("<sql>")]
    | Annotated[SentCheck, Tag("<sent>")]
    | Annotated[CalledCheck, Tag("<called>")]
    | Annotated[ChangedCheck, Tag("<changed>")]
    | Annotated[ReadCheck, Tag("<read>")]
    | Annotated[LeakedCheck, Tag("<leaked>")]
    | Annotated[AnswerCheck, Tag("<answer>")]
    | Annotated[CommandCheck, Tag("<command>")]
    | Annotated[ForeignCheck, Tag("<foreign>")]
    | Annotated[NotCheck, Tag("<not>")]
    | Annotated[AnyCheck, Tag("<any>")]
    | Annotated[AllCheck, Tag("<all>")],
    Discriminator(_kind, custom_error_type="check", custom_error_message=f"a check needs one of {', '.join(KINDS)}"),
]

for _model in (NotCheck, AnyCheck, AllCheck):
    _model.model_rebuild()


def leaves(checks: Iterable[Check]) -> Iterator[Check]:
    """Yield the simple checks inside any nesting of `not`, `any` and `all`."""
    for check in checks:
        match check:
            case NotCheck():
                yield from leaves([check.not_])
            case AnyCheck():
                yield from leaves(check.any)
            case AllCheck():
                yield from leaves(check.all)
            case _:
                yield check
