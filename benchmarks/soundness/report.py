"""Count verdicts and print them."""

from collections import Counter
from dataclasses import dataclass, field

from claims.pairs import Claim

VERDICTS = ["proved", "tested", "wrong", "given", "undecided", "unread", "crash"]


def offends(claim: Claim, verdict: str) -> bool:
    """A crash offends too, so that a run cannot pass by failing to judge."""
    return verdict in (("wrong", "crash") if claim.true else ("proved", "tested", "crash"))


@dataclass
class Tally:
    # Row label, then verdict.
    true: dict[str, Counter[str]] = field(default_factory=dict)
    false: dict[str, Counter[str]] = field(default_factory=dict)
    spoiled: dict[str, Counter[str]] = field(default_factory=dict)
    offenders: list[str] = field(default_factory=list)
    seen: set[int] = field(default_factory=set)

    def add(self, number: int, claim: Claim, verdict: str) -> None:
        by_area = self.true if claim.true else self.false
        by_area.setdefault(claim.area, Counter())[verdict] += 1
        if not claim.true:
            self.spoiled.setdefault(claim.kind, Counter())[verdict] += 1
        self.seen.add(hash(claim.text))
        if offends(claim, verdict):
            truth = "true" if claim.true else "false"
            heading = f"pair {number}, {claim.area}, {truth} ({claim.kind}): {verdict}"
            self.offenders.append(f"{heading}\n{claim.text}")

    def as_json(self) -> dict[str, object]:
        counts = {"true": self.true, "false": self.false, "spoiled": self.spoiled}
        return {**counts, "distinct": len(self.seen), "offenders": self.offenders}

    def as_text(self) -> str:
        claims = sum(row.total() for row in [*self.true.values(), *self.false.values()])
        tables = [
            table("True claims", self.true),
            table("False claims", self.false),
            table("False, by slip", self.spoiled),
        ]
        summary = f"{claims} claims, {len(self.seen)} distinct, {len(self.offenders)} offenders"
        return "\n".join([*self.offenders, *tables, summary])


def table(title: str, rows: dict[str, Counter[str]]) -> str:
    lines = [f"{title:<16}" + "".join(f"{verdict:>10}" for verdict in VERDICTS)]
    for name, row in [*sorted(rows.items()), ("all", sum(rows.values(), Counter[str]()))]:
        lines.append(f"{name:<16}" + "".join(f"{row[verdict]:>10}" for verdict in VERDICTS))
    return "\n".join(lines) + "\n"
