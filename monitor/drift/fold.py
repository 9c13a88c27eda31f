"""Everything that is watched on one scale, advanced block by block."""

import numpy as np

from monitor.drift.case_mix import CaseMix
from monitor.drift.changes import Changes
from monitor.drift.checks import Checks
from monitor.drift.copying import Copying
from monitor.drift.ledger import Ledger
from monitor.drift.stream import Stream, Watch
from monitor.drift.target import Target

# Models learn between blocks. The more they know, the less a block can teach, so blocks grow with the study.
SMALLEST_BLOCK, LARGEST_BLOCK, BLOCK_GROWTH = 32, 8192, 1 / 20


class Fold:
    """Block boundaries depend on earlier ratings alone, so any run meets the same ones."""

    def __init__(self, stream: Stream, watch: Watch, ledger: Ledger, raters: int) -> None:
        self.stream, self.resets = stream, sorted(watch.resets, key=lambda reset: reset[0])
        self.changes = Changes(stream, watch, ledger, raters)
        self.target = Target(stream, watch, ledger, raters)
        self.copying = Copying(watch, ledger, raters)
        self.case_mix = CaseMix(stream, watch, ledger)
        self.memory = {"resets": np.zeros(1, dtype=np.int64)}  # how many have been applied
        self.parts = (self, *self.changes.parts, self.target, self.copying, self.case_mix)

    def take_blocks(self, checks: Checks) -> int:
        """Take every complete block, and say how many checks that was."""
        start, moment = 0, self.stream.moment[checks.at]
        while True:
            last = start + self._size() - 1
            waiting = self.resets[self.memory["resets"][0] :]
            if waiting:
                last = min(last, max(start, int(np.searchsorted(moment, waiting[0][0]))))
            if last >= len(checks):
                return start
            end = int(np.searchsorted(checks.at, checks.at[last], side="right"))
            block = checks.take(slice(start, end))
            self.changes.advance(block, self._size())
            for part in (self.changes, self.target, self.copying, self.case_mix):
                part.settle(block)
            for reset_moment, rater in waiting:
                if reset_moment <= moment[last]:
                    self.changes.reset(rater)
                    self.target.restart(rater)
                    self.memory["resets"] += 1
            start = end

    def take_rest(self, checks: Checks) -> None:
        """Look at the start of a block. Nothing may follow, since the state is then no longer one to save."""
        if len(checks):
            self.changes.advance(checks, self._size())

    def _size(self) -> int:
        return int(min(max(self.changes.memory["seen"][0] * BLOCK_GROWTH, SMALLEST_BLOCK), LARGEST_BLOCK))
