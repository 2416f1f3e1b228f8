"""An episode as it is stored and exported."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import zstandard
from pydantic import TypeAdapter, ValidationError

from aftermath_judges.verdict import Verdict
from aftermath_runners.journal import Journal
from aftermath_runners.providers.exchanges import Exchange, whole
from aftermath_runners.providers.exchanges import Spending as Spending
from aftermath_runners.unread_calls import has_unread_call
from aftermath_suites.problems import BadInput


@dataclass(frozen=True)
class Record:
    """An episode's stored record: its journal, verdict and exchanges with the model.

    `about` holds what it takes to run it again: versions, seed and names. For an outside agent it also has its `logs`,
    and is `unmetered`. In format 1, every exchange holds its whole request. Exports still have that format.
    """

    journal: Journal
    verdict: Verdict | None = None
    exchanges: tuple[Exchange, ...] = ()
    about: dict[str, Any] = field(default_factory=dict)
    format: Literal[1, 2] = 2

    @property
    def settings(self) -> dict[str, Any]:
        """The settings of the last request, after any that the provider rejected were adapted."""
        return self.exchanges[-1].settings if self.exchanges else {}

    @property
    def spending(self) -> Spending:
        if self.about.get("unmetered"):
            return Spending(0, None, None, None, None)
        return Spending.of(self.exchanges)

    @property
    def wrote_call_as_text(self) -> bool:
        """Whether the agent wrote a tool call that could not be read, and so was not run."""
        return has_unread_call(self.journal)

    def as_json(self) -> dict[str, Any]:
        """Return the record as it is exported, with each request whole."""
        rest = _RECORD.dump_python(replace(self, exchanges=(), format=1), mode="json")
        return dict(rest, exchanges=list(self.exchanges_json()))

    def exchanges_json(self) -> Iterator[dict[str, Any]]:
        """Yield each exchange as it is exported. Their total size grows with the square of their number."""
        for index, stored in enumerate(self.exchanges):
            exported = _EXCHANGE.dump_python(stored, mode="json", exclude={"back", "repeats"})
            yield exported | {"request": whole(self.exchanges, index).request}

    def pack(self) -> bytes:
        return zstandard.compress(_RECORD.dump_json(self))

    @staticmethod
    def unpack(packed: bytes) -> "Record":
        """Read a packed record. Raises BadInput rather than misread a format that it does not know."""
        try:
            return _RECORD.validate_json(zstandard.decompress(packed))
        except (ValidationError, zstandard.ZstdError) as error:
            raise BadInput("this episode's evidence is damaged, or was stored by a later release") from error


_RECORD = TypeAdapter(Record)
_EXCHANGE = TypeAdapter(Exchange)
