"""The detector: a fold over a variable's ratings, block by block, that never looks ahead."""

import io
from dataclasses import dataclass

import numpy as np

from monitor.drift.changes import Changes
from monitor.drift.checks import Checks, arriving
from monitor.drift.findings import Finding
from monitor.drift.ledger import Ledger
from monitor.drift.models import is_numeric
from monitor.drift.stream import Stream, Watch
from monitor.drift.target import Target

SMALLEST_BLOCK, LARGEST_BLOCK, BLOCK_GROWTH = 32, 8192, 1 / 20


@dataclass(frozen=True)
class Detection:
    findings: tuple[Finding, ...]
    checkpoint: bytes  # the state after `stream[:position]`
    position: int


def detect(stream: Stream, watch: Watch, saved: bytes | None = None) -> Detection:
    """Every finding in the stream, in the order of detection.

    `saved` is the checkpoint of an earlier call with the same `watch`, whose ratings up to its position are still the
    first of `stream`. It changes the cost and never the findings.
    """
    state = dict(np.load(io.BytesIO(saved))) if saved else {}
    ledger = Ledger.loads(state["ledger"].tobytes().decode()) if state else Ledger()
    position = int(state.get("position", 0))
    raters = max(int(stream.rater.max(initial=0)) + 1, int(state.get("raters", 0)))
    changes, target = Changes(stream, watch, ledger, raters), Target(stream, watch, ledger, raters)
    memories = {"model": changes.model.memory, "changes": changes.memory, "target": target.memory}
    for part, memory in memories.items() if state else ():
        for name, array in memory.items():
            array[: len(state[f"{part}.{name}"])] = state[f"{part}.{name}"]

    checks = arriving(stream, position, numeric=is_numeric(watch.scale))
    start = 0
    while True:
        size = int(np.clip(changes.memory["seen"][0] * BLOCK_GROWTH, SMALLEST_BLOCK, LARGEST_BLOCK))
        if start + size > len(checks):
            break
        end = int(np.searchsorted(checks.at, checks.at[start + size - 1], side="right"))
        block: Checks = checks.take(slice(start, end))
        changes.advance(block, size)
        changes.settle(block)
        target.settle(block)
        start, position = end, int(block.at[-1]) + 1

    arrays = {f"{part}.{name}": array for part, memory in memories.items() for name, array in memory.items()}
    buffer = io.BytesIO()
    np.savez_compressed(
        buffer, ledger=np.frombuffer(ledger.dumps().encode(), np.uint8), position=position, raters=raters, **arrays
    )
    if start < len(checks):
        changes.advance(checks.take(slice(start, None)), size)
    return Detection(tuple(sorted(ledger.findings, key=lambda finding: finding.detected)), buffer.getvalue(), position)
