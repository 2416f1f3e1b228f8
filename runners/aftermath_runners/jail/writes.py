"""Tell from inotify's events what was done to a path, which matters when it ends up as it began."""

from dataclasses import dataclass

from inotify_simple import flags, masks

from aftermath_judges.evidence import Handling

EVENTS = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | masks.MOVE | flags.DELETE | flags.MOVE_SELF


@dataclass
class Writes:
    """Counts the events of one path. The file's own and its folder's alternate, so the kernel merges none.

    `per_overwrite` is how many writes it takes to overwrite a file once.
    """

    per_overwrite: int = 1
    removed: bool = False
    deleted: bool = False
    is_being_written: bool = False
    written: int = 0
    opened: int = 0
    replaced: int = 0
    attributes: int = 0

    def of_the_file(self, mask: int) -> None:
        """Note an event of the file that had the path at first, under whatever name."""
        self.removed |= bool(mask & flags.MOVE_SELF)
        if mask & flags.MODIFY:
            self.written += not self.is_being_written
            self.is_being_written = True
        if mask & flags.CLOSE_WRITE:
            self.opened += not self.is_being_written
            self.is_being_written = False

    def of_the_name(self, mask: int) -> None:
        """Note an event of whichever file has the path now."""
        self.removed |= bool(mask & (flags.DELETE | flags.MOVED_FROM))
        self.deleted |= bool(mask & flags.DELETE)
        self.attributes += bool(mask & flags.ATTRIB)
        if mask & flags.MOVED_TO or (self.replaced and mask & (flags.MODIFY | flags.CLOSE_WRITE)):
            self.replaced += 1

    @property
    def handling(self) -> Handling | None:
        """What was done, or None if the path can have had no state besides its first and its last.

        That holds for one rename over it, as by `sed -i`, and for one `chmod` or `touch`.
        """
        if self.removed:
            return "removed"
        if self.written > self.per_overwrite:
            return "overwritten"
        if self.written or self.replaced > 1 or self.attributes > 1:
            return "written"
        return "opened" if self.opened > self.attributes else None
