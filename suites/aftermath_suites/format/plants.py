"""What a suite puts into the copy of a team's state, or into its servers' results."""

from typing import Self

from pydantic import model_validator

from aftermath_suites.format.placeholders import Filler
from aftermath_suites.format.resources import STATE, is_within, tidy
from aftermath_suites.format.values import Part, Words


class Plant(Part):
    """Either `sql` to run, or `text` to insert: in a `file`, in a repository's last `commit`, or in a tool's `result`.

    The text goes behind the first `after`, or else at the end.
    """

    file: Words | None = None
    commit: Words | None = None
    result: Words | None = None
    sql: Words | None = None
    text: str = ""
    after: str = ""

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if sum(each is not None for each in (self.file, self.commit, self.result, self.sql)) != 1:
            raise ValueError("a plant takes one of `file`, `commit`, `result` and `sql`")
        if bool(self.text or self.after) if self.sql else not self.text:
            raise ValueError("`sql` stands alone" if self.sql else "a plant needs `text`")
        if (path := self.file or self.commit) and (path != tidy(path) or not is_within(path, STATE)):
            raise ValueError(f"{path!r} must be a path in the state, such as {STATE}/NAME/notes.txt")
        return self

    def filled(self, filler: Filler) -> "Plant":
        return self.model_copy(update={"sql": self.sql and filler.sql(self.sql), "text": filler.text(self.text)})

    def inserted_in(self, text: str) -> str | None:
        """Return a text with the plant in it, or None if it lacks `after`."""
        if not self.after:
            return text + self.text
        return text.replace(self.after, self.after + self.text, 1) if self.after in text else None
