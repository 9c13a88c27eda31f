"""What the detector reports."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "rater_drift",
    "team_drift",
    "self_drift",
    "pair_drift",
    "team_agreement_fall",
    "case_mix",
    "below_target",
    "copied_work",
    "unchecked",
]
Manner = Literal["noisier", "defaults", "confuses", "higher", "lower", "central", "extreme"]
Yardstick = Literal["raters", "reference", "earlier"]


@dataclass(frozen=True)
class Way:
    """A way to drift. `confuses` turns `source` into `target`; `defaults` turns anything into `target`."""

    manner: Manner
    source: int | None = None
    target: int | None = None
    centre: float = 0.0  # the middle of the scale, for `central` and `extreme`


@dataclass(frozen=True)
class Finding:
    """`onset`, `detected`, `recovered`, `ended` and `absorbed` are positions in the stream.

    Only the last three, and `remeasured`, depend on ratings after `detected`.
    """

    kind: Kind
    rater: int | None
    onset: int
    detected: int
    partner: int | None = None  # the second rater of a pair, or the master in a fall that the master may have caused
    recovered: int | None = None
    ended: int | None = None  # in hindsight, where a drift that has recovered was over
    absorbed: int | None = None  # where a later finding that explains this one was detected
    categories: tuple[int, ...] = ()  # those now given wrongly
    evidence: float = 0.0  # in natural log units; more is surer
    way: Way | None = None
    yardstick: Yardstick = "raters"
    label: int | None = None  # on a multi-label scale: the label concerned, which `way` sees as 0 (absent) or 1
    before: float = 0.0  # the figure that the sentence quotes, and what it is set against
    after: float = 0.0
    ratings: int = 0  # how many `after` rests on
    remeasured: "Finding | None" = None  # the same drift by more ratings, up to that one's `detected`

    @property
    def latest(self) -> "Finding":
        return self.remeasured or self

    @property
    def is_open(self) -> bool:
        return self.recovered is None and self.absorbed is None
