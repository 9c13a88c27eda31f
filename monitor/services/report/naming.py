"""How the report names raters: as they are, or by numbers that give nothing away."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from monitor.services.ledger import Ledger
from monitor.services.renaming import whole_words


@dataclass(frozen=True)
class Naming:
    shown: dict[str, str]  # by real name
    anonymous: bool
    spellings: Mapping[str, str]  # every name that the study knows, with the rater that it means

    def __getitem__(self, name: str) -> str:
        return self.shown.get(name, "A rater" if self.anonymous else name)

    def renamed(self, ledger: Ledger) -> Ledger:
        return replace(ledger, raters=tuple(replace(rater, name=self[rater.name]) for rater in ledger.raters))

    def scrubbed(self, text: str) -> str:
        """The lead's own words. A name that is a number or one letter cannot be told from other words, and stays."""
        if not self.anonymous:
            return text
        meant = {_letters(name): rater for name, rater in self.spellings.items()}
        pattern = whole_words(name for name in self.spellings if len(name) > 1 and not name.isdigit())
        return pattern.sub(lambda found: self[self.spellings.get(found[0]) or meant.get(_letters(found[0]), "")], text)


def name_raters(ledger: Ledger, active: Sequence[int], merged: Mapping[str, str], anonymous: bool, salt: str) -> Naming:
    """The numbers follow neither the alphabet nor who came first, and are the same each time."""
    raters = [ledger.raters[code] for code in active]
    raters.sort(key=lambda rater: hashlib.sha256(f"{salt} {rater.id}".encode()).digest())
    shown = {rater.name: f"Rater {number}" if anonymous else rater.name for number, rater in enumerate(raters, 1)}
    return Naming(shown, anonymous, {**merged, **{name: name for name in ledger.rater_names}})


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
