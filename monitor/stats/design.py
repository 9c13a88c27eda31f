"""How the shared items were rated, which decides what to report."""

from dataclasses import dataclass

from monitor.stats.ratings import Scale


@dataclass(frozen=True)
class Design:
    """Only shared items count here: lone ratings, and raters who have no others, change nothing."""

    scale: Scale
    raters: tuple[str, ...]
    items: int
    ratings: int
    clusters: int | None = None
    master: str | None = None
    same_rater: bool = False  # one rater at two times

    @property
    def is_complete(self) -> bool:
        return self.ratings == self.items * len(self.raters)
