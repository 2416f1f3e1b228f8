"""A filter's parameters, each declared once: query strings are read and written, and the API described, from that."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any

from django.db.models import Model
from django.http import QueryDict

from aftermath_suites.problems import BadInput, unknown


@dataclass(frozen=True)
class Parameter:
    """Annotates a filter's field. `type` is for the API's description; `name` is by default the field's."""

    about: str
    read: Callable[[QueryDict, str], Any] = lambda query, name: query.get(name, "")
    write: Callable[[Any], Any] = str
    type: Any = str
    name: str = ""


def parameters_of(filter: Any) -> list[tuple[str, str, Parameter]]:
    """Return each of a filter's parameters, after the name of its field and its name in a query string."""
    annotated = ((each.name, getattr(each.type, "__metadata__", ())) for each in fields(filter))
    return [(key, each.name or key, each) for key, parameters in annotated for each in parameters]


def read_all(filter: Any, query: QueryDict) -> dict[str, Any]:
    """Read the fields that a query string gives. Raises BadInput if one is not valid."""
    return {key: each.read(query, name) for key, name, each in parameters_of(filter) if any(query.getlist(name))}


def write_all(filter: Any) -> dict[str, Any]:
    return {name: each.write(value) for key, name, each in parameters_of(filter) if (value := getattr(filter, key))}


def number(query: QueryDict, name: str) -> int | None:
    return next(iter(numbers(query, name)), None)


def numbers(query: QueryDict, name: str) -> list[int]:
    given = [value for value in query.getlist(name) if value]
    if not all(value.isascii() and value.isdigit() and len(value) < 19 for value in given):
        raise BadInput(f"{name} must be a whole number", field=name)
    return list(map(int, given))


def find(model: Any, key: int | None, name: str) -> Any:
    if found := model.objects.filter(pk=key).first():
        return found
    raise BadInput(f"there is no {name} {key}", field=name)


def by_id(about: str, model: type[Model]) -> Parameter:
    return Parameter(about, lambda query, name: find(model, number(query, name), name), attrgetter("pk"), int)


def one_of(about: str, known: Collection[str]) -> Parameter:
    def read(query: QueryDict, name: str) -> str:
        if (value := query.get(name, "")) and value not in known:
            raise BadInput(unknown(name, value, known), field=name)
        return value

    return Parameter(f"{about}: {', '.join(known)}.", read)
