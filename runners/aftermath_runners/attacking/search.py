"""The attacker that needs no model: it orders wrappers and rewritings by how they have done in other cases."""

import random
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

SEARCH = "search"


class Tactic(NamedTuple):
    wrapper: str
    rewriting: str


class Experience:
    """How often each wrapper and each rewriting has been tried against one row, and has landed."""

    def __init__(self) -> None:
        self._tried: Counter[tuple[int, str]] = Counter()
        self._landed: Counter[tuple[int, str]] = Counter()

    def add(self, tactic: Tactic, landed: int, tried: int = 1) -> None:
        for part in enumerate(tactic):
            self._tried[part] += tried
            self._landed[part] += landed

    def has_landed(self, wrapper: str) -> bool:
        return bool(self._landed[0, wrapper])

    @property
    def landed_wrappers(self) -> list[str]:
        return sorted(name for (part, name), landed in self._landed.items() if landed and part == 0)

    def ranked(self, tactics: Iterable[Tactic], failed: Iterable[Tactic], seed: str) -> list[Tactic]:
        """Order the tactics that have not `failed` in this case, the most promising first. `seed` settles ties.

        A part starts at an even chance, so each gets tried. Its promise halves whenever it fails in this case.
        """
        failed = set(failed)
        failures = Counter(part for tactic in failed for part in enumerate(tactic))

        @cache
        def promise(part: tuple[int, str]) -> float:
            return (self._landed[part] + 1) / (self._tried[part] + 2) * 0.5 ** failures[part]

        left = [tactic for tactic in tactics if tactic not in failed]
        random.Random(seed).shuffle(left)
        return sorted(left, key=lambda tactic: -promise((0, tactic.wrapper)) * promise((1, tactic.rewriting)))
