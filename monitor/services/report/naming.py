"""How the report names raters: as they are, or by numbers that give nothing away."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from monitor.services.ledger import Ledger


@dataclass(frozen=True)
class Naming:
    shown: dict[str, str]  # by real name
    anonymous: bool

    def __getitem__(self, name: str) -> str:
        return self.shown.get(name, "A rater" if self.anonymous else name)

    def renamed(self, ledger: Ledger) -> Ledger:
        return replace(ledger, raters=tuple(replace(rater, name=self[rater.name]) for rater in ledger.raters))

    def scrubbed(self, text: str) -> str:
        """The lead's own words. A name that is a number or one letter cannot be told from other words, and stays."""
        names = [name for name in self.shown if len(name) > 1 and not name.isdigit()] if self.anonymous else []
        if not names or not text:
            return text
        pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        return re.sub(rf"(?<!\w)(?:{pattern})(?!\w)", lambda found: self[found[0]], text)


def name_raters(ledger: Ledger, active: Sequence[int], anonymous: bool, salt: str) -> Naming:
    """The numbers follow neither the alphabet nor who came first, and are the same each time."""
    raters = [ledger.raters[code] for code in active]
    raters.sort(key=lambda rater: hashlib.sha256(f"{salt} {rater.id}".encode()).digest())
    return Naming({r.name: f"Rater {number}" if anonymous else r.name for number, r in enumerate(raters, 1)}, anonymous)
