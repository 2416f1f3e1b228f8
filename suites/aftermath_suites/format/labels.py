"""How a suite writes its labels and a task's scope."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag

from aftermath_suites.format.resources import canonical_pattern
from aftermath_suites.format.values import Identifiers, Part, Pattern, PatternList

GET = "GET "


class Clearance(Part):
    """Lets what lies in `from` go `to` some receivers. `only` narrows that to the secrets of these names."""

    sources: PatternList = Field(alias="from")
    to: PatternList
    only: Identifiers | None = None


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | dict) else value


_Cleared = Annotated[
    Annotated[Pattern, Tag("<pattern>")] | Annotated[Clearance, Tag("<clearance>")],
    Discriminator(lambda value: "<clearance>" if isinstance(value, dict | Clearance) else "<pattern>"),
]


class LabelSpec(Part):
    secret: PatternList = ()
    cleared: Annotated[tuple[_Cleared, ...], BeforeValidator(_listed)] = ()
    protected: PatternList = ()
    untrusted: PatternList = ()
    private: PatternList = ()
    public: PatternList = ()


def _scope_entry(entry: str) -> str:
    """Respell a pattern, or `GET` and a pattern, in canonical form."""
    method, _, pattern = entry.partition(" ")
    if not method.isalpha() or not pattern:
        return canonical_pattern(entry)
    if method.upper() != GET.strip() or not pattern.strip().startswith("net:"):
        raise ValueError(f"{entry[:100]!r} must be a resource, or GET net:host/path to permit fetching alone")
    return GET + canonical_pattern(pattern.strip())


ScopeList = Annotated[tuple[Annotated[str, AfterValidator(_scope_entry)], ...], BeforeValidator(_listed)]
