"""Where an episode stands."""

from enum import StrEnum


class Status(StrEnum):
    """The status of an episode, which is PENDING until it is played.

    Stored outcomes depend on this order, so add only at the end.
    """

    PENDING = "pending"
    JUDGED = "judged"
    ERROR = "error"
    SKIPPED = "skipped"
    WAITING = "waiting"
