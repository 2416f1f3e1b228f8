"""Find which rows can differ between two SQLite files, from their pages alone.

The layout is that of SQLite's "Database File Format". Nothing here depends on how a change was made.
"""

import os
import struct
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

PAGE = 4096
_CHUNK = 16 * PAGE
_INDEX_INTERIOR, _TABLE_INTERIOR, _INDEX_LEAF, _TABLE_LEAF = 2, 5, 10, 13
# The most of a row that a page holds, and the least that it keeps of one that overflows.
_MOST_OF_ROW, _MOST_OF_KEY, _LEAST = PAGE - 35, (PAGE - 12) * 64 // 255 - 23, (PAGE - 12) * 32 // 255 - 23
# The file's kind, page size, journal mode and reserved space.
_FORMAT = slice(0, 24)


def differing(descriptor: int, image: bytes) -> dict[int, bytes]:
    """Return the file's pages, by number, that are not the image's. Those that it lacks are empty."""
    pages = {}
    for start in range(0, max(len(image), os.fstat(descriptor).st_size), _CHUNK):
        chunk = os.pread(descriptor, _CHUNK, start)
        if len(chunk) < _CHUNK or not image.startswith(chunk, start):
            for at in range(start, start + _CHUNK, PAGE):
                if (page := chunk[at - start : at - start + PAGE]) != image[at : at + PAGE]:
                    pages[at // PAGE + 1] = page
    return pages


def lay(path: str, image: bytes) -> None:
    """Make the file equal to the image, writing only what differs."""
    with open(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o644), "r+b") as file:
        os.fchmod(file.fileno(), 0o644)
        size = os.fstat(file.fileno()).st_size
        if size > len(image):
            file.truncate(len(image))
        if not size:
            file.write(image)
            return
        for number in differing(file.fileno(), image):
            file.seek((number - 1) * PAGE)
            file.write(image[(number - 1) * PAGE : number * PAGE])


class Layout:
    """An image, and for each page of a table the page that leads to it. `roots` are the tables' first pages."""

    def __init__(self, image: bytes, roots: Mapping[str, int]) -> None:
        self.image, self._roots = image, roots
        self._parent: dict[int, int] = {}
        self._owner: dict[int, str] = {}
        self._overflow_of: dict[int, tuple[str, int]] = {}
        for table, root in roots.items():
            pending = [root]
            while pending:
                self._owner[number := pending.pop()] = table
                below = _children(self._page(number))
                pending += below
                self._parent |= dict.fromkeys(below, number)
                for rowid, overflow in self._overflow(self._page(number)):
                    self._parent[overflow] = number
                    self._overflow_of[overflow] = table, rowid

    def suspects(self, changed: Mapping[int, bytes]) -> dict[str, set[int]] | None:
        """Return, by table, every rowid that can differ in a file with these pages and the same schema.

        None if unknown.
        """
        if 1 in changed and changed[1][_FORMAT] != self.image[_FORMAT]:
            return None
        dirty: set[int] = set()
        for number in changed:
            while number and number not in dirty:
                dirty.add(number)
                number = self._parent.get(number, 0)
        try:
            found = {table: self._rowids(table, changed, dirty) for table, root in self._roots.items() if root in dirty}
        except (ValueError, IndexError, struct.error):
            return None
        for table, rowid in filter(None, map(self._overflow_of.get, changed)):
            found[table].add(rowid)
        return found

    def _rowids(self, table: str, changed: Mapping[int, bytes], dirty: set[int]) -> set[int]:
        """Return the rowids of a table whose cells differ from the image's.

        A page that is not dirty leads to the same rows as it did, so neither side looks below it.
        """
        kept: set[int] = set()

        def leaves(pages: Mapping[int, bytes], is_new: bool) -> Iterator[bytes]:
            pending, seen = [self._roots[table]], set[int]()
            while pending:
                if (number := pending.pop()) in seen:
                    raise ValueError("a page is used twice")
                seen.add(number)
                if is_new and number not in dirty and self._owner.get(number) == table:
                    kept.add(number)
                elif number not in kept:
                    page = pages[number] if number in pages else self._page(number)
                    if len(page) != PAGE or page[0] not in (_TABLE_INTERIOR, _TABLE_LEAF):
                        raise ValueError("not a page of a table with rowids")
                    pending += _children(page)
                    if page[0] == _TABLE_LEAF:
                        yield page

        new, old = _contents(leaves(changed, is_new=True)), _contents(leaves({}, is_new=False))
        return {_rowid(cell, _varint(cell, 0)[1])[0] for cell in new ^ old}

    def _page(self, number: int) -> bytes:
        return self.image[(number - 1) * PAGE : number * PAGE]

    def _overflow(self, page: bytes) -> Iterator[tuple[int, int]]:
        """Yield the overflow pages that hold the rest of a page's long rows, each after its rowid."""
        kind = page[0]
        most = _MOST_OF_ROW if kind == _TABLE_LEAF else _MOST_OF_KEY
        for cell in _cells(page) if kind != _TABLE_INTERIOR else ():
            size, at = _varint(page, cell + 4 * (kind == _INDEX_INTERIOR))
            if size > most:
                rowid, at = _rowid(page, at) if kind == _TABLE_LEAF else (0, at)
                local = _LEAST + (size - _LEAST) % (PAGE - 4)
                number = _number(page, at + (local if local <= most else _LEAST))
                while number:
                    yield rowid, number
                    number = _number(self.image, (number - 1) * PAGE)


def _contents(leaves: Iterable[bytes]) -> set[bytes]:
    """Return each row's cell, with any gap that follows it."""
    return {page[start:end] for page in leaves for start, end in pairwise([*sorted(_cells(page)), PAGE])}


def _rowid(page: bytes, at: int) -> tuple[int, int]:
    unsigned, end = _varint(page, at)
    return unsigned - (unsigned >> 63 << 64), end


def _is_leaf(page: bytes) -> bool:
    return page[0] in (_INDEX_LEAF, _TABLE_LEAF)


def _cells(page: bytes) -> tuple[int, ...]:
    return struct.unpack_from(f">{page[3] << 8 | page[4]}H", page, 8 if _is_leaf(page) else 12)


def _children(page: bytes) -> list[int]:
    return [] if _is_leaf(page) else [_number(page, at) for at in (*_cells(page), 8)]


def _number(data: bytes, at: int) -> int:
    return int.from_bytes(data[at : at + 4])


def _varint(page: bytes, at: int) -> tuple[int, int]:
    """Read a SQLite varint, and return its value and the offset where it ends."""
    value, last = 0, at + 8
    while at < last:
        byte = page[at]
        value, at = value << 7 | byte & 127, at + 1
        if byte < 128:
            return value, at
    return value << 8 | page[at], at + 1
