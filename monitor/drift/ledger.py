"""The findings so far, kept so that one cause gives one finding."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from monitor.drift.findings import Finding, Kind, Way
from monitor.drift.symptoms import Recovery


@dataclass
class Ledger:
    findings: list[Finding] = field(default_factory=list)
    recoveries: dict[int, Recovery] = field(default_factory=dict)  # by index into `findings`

    def open(self, *kinds: Kind) -> list[Finding]:
        return [finding for finding in self.findings if finding.kind in kinds and finding.is_open]

    def as_of(self, now: int) -> list[Finding]:
        """Without the recoveries that a block has shown further on, and the findings that others have absorbed."""
        standing = (each for each in self.findings if each.absorbed is None)
        return [replace(each, recovered=None) if (each.recovered or 0) > now else each for each in standing]

    def add(self, finding: Finding, recovery: Recovery | None = None) -> None:
        if recovery:
            self.recoveries[len(self.findings)] = recovery
        self.findings.append(finding)

    def recovery_of(self, finding: Finding) -> Recovery:
        return self.recoveries[self.findings.index(finding)]

    def remeasure(self, finding: Finding, remeasured: Finding, recovery: Recovery) -> None:
        index = self.findings.index(finding)
        self.findings[index], self.recoveries[index] = replace(finding, remeasured=remeasured), recovery

    def absorb(self, finding: Finding, now: int) -> None:
        index = self.findings.index(finding)
        self.findings[index] = replace(finding, absorbed=now)
        del self.recoveries[index]

    def close(self, finding: Finding, recovered: int) -> None:
        index = self.findings.index(finding)
        recovery = self.recoveries.pop(index, None)
        self.findings[index] = replace(finding, recovered=recovered, ended=recovery.ended if recovery else None)

    def dumps(self) -> str:
        recoveries = [(index, asdict(recovery)) for index, recovery in self.recoveries.items()]
        return json.dumps([[asdict(finding) for finding in self.findings], recoveries])

    @classmethod
    def loads(cls, text: str) -> Self:
        findings, recoveries = json.loads(text)
        return cls(list(map(_finding, findings)), {index: Recovery(**recovery) for index, recovery in recoveries})


def _finding(saved: dict[str, Any]) -> Finding:
    way, remeasured = saved["way"] and Way(**saved["way"]), saved["remeasured"] and _finding(saved["remeasured"])
    return replace(Finding(**saved), categories=tuple(saved["categories"]), way=way, remeasured=remeasured)
