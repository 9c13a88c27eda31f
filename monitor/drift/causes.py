"""One cause, one finding."""

from collections.abc import Iterable
from dataclasses import replace

from monitor.drift.findings import Finding


def one_for_each_cause(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """In order of detection. A finding that an open one explains is left out; one explained later is `absorbed`."""
    kept: list[Finding] = []
    for new in sorted(
        findings, key=lambda finding: (finding.detected, finding.kind, finding.rater or 0, finding.partner or 0)
    ):
        current = [
            (index, old)
            for index, old in enumerate(kept)
            if (old.absorbed is None or old.absorbed >= new.detected)
            and (old.recovered is None or old.recovered > new.detected)
        ]
        for index, old in current:
            if (old.kind, old.rater, old.partner) == (new.kind, new.rater, new.partner):
                ends = None if old.recovered is None or new.recovered is None else max(old.recovered, new.recovered)
                kept[index] = replace(old, recovered=ends, ended=None)
                break
            if _explains(old, new) and new.kind != "team_agreement_fall":
                break
        else:
            for index, old in current:
                if _explains(new, old):
                    kept[index] = replace(old, absorbed=new.detected, recovered=new.recovered)
            kept.append(new)
    return tuple(kept)


def _explains(cause: Finding, effect: Finding) -> bool:
    """A fall in agreement found after a rater was named was found without their ratings, so it is its own cause."""
    match cause.kind, effect.kind:
        case "rater_drift", "pair_drift" | "self_drift" | "below_target":
            return cause.rater in (effect.rater, effect.partner)
        case "rater_drift" | "team_drift", "team_agreement_fall":
            return cause.onset <= effect.detected and effect.onset <= cause.detected
        case "team_drift", "self_drift":
            return cause.way == effect.way
        case "team_drift", "case_mix":
            return cause.onset <= effect.detected
        case "self_drift", "pair_drift":
            return cause.rater in (effect.rater, effect.partner)
    return False
