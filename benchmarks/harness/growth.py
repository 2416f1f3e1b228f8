"""Whether a step's time grows faster than its input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

TIMES = 10
MOST_RATIO = 15
"""Linear is 10 and quadratic 100. Sorting and the processor's caches take some of the rest."""
NOISE, LEAST_NOISE = 0.15, 0.01
"""Two like measurements differ by about this share, and at least by these seconds."""


@dataclass(frozen=True)
class Timing:
    """CPU seconds at the least size, the usual one, and ten times that."""

    sizes: Sequence[int]
    floor: float
    usual: float
    large: float

    @property
    def noise(self) -> float:
        return max(NOISE * self.usual, LEAST_NOISE)

    def ratio(self, margin: float = 0) -> float:
        """Return how many times the usual cost the large size has, above the floor. It is 10 for a straight line."""
        least, usual, large = self.sizes
        each = (max(self.usual - self.floor, 0) + margin) / (usual - least)
        return TIMES * (self.large - self.floor) / (large - least) / each

    def faults(self, most_seconds: float | None = None, flat: bool = False) -> Iterator[str]:
        if self.ratio(self.noise) > MOST_RATIO:
            yield "worse than linear"
        if flat and self.large > self.floor + self.noise:
            yield "it should not grow"
        if most_seconds and self.large > most_seconds:
            yield f"the target is {most_seconds} s"

    def __str__(self) -> str:
        """A ratio whose divisor is lost in the noise is left out."""
        ratio = f"{self.ratio():.1f}" if self.usual - self.floor > self.noise else "-"
        return f"{self.floor:7.3f} {self.usual:7.3f} {self.large:7.3f} {ratio:>5}"
