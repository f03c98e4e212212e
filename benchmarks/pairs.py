"""Print the CPU seconds that derive and math-verify take on each pair, in one warm process.

Each pair is judged once, after a warm-up on other formulas, so no result can come from a cache.
"""

import json
import sys
import time
from pathlib import Path

from math_verify import parse, verify

import derive

WARM_UP = [
    ("(p+2q)^2", "p^2+4pq+4q^2"),
    (r"\sum_{k=1}^m 3u_k", r"3 + \sum_{k=1}^m u_k"),
    (r"\frac{d}{dz} \log(5z)", r"\frac{1}{z}"),
    (r"\mathbb{E}[7W]", r"7\mathbb{E}[W]"),
]


def with_derive(context: str, left: str, right: str) -> None:
    derive.check_text(f"{context} Then\n\n$$\n{left} = {right}\n$$\n")


def with_math_verify(context: str, left: str, right: str) -> None:
    verify(parse(f"${left}$"), parse(f"${right}$"))


if __name__ == "__main__":
    pairs = map(json.loads, Path(sys.argv[1]).read_text(encoding="utf-8").splitlines())
    cases = [(pair["context"], pair["lhs"], pair["rhs"]) for pair in pairs]
    seconds: dict[str, list[float]] = {}
    for name, judge in (("derive", with_derive), ("math-verify", with_math_verify)):
        for left, right in WARM_UP:
            judge("", left, right)
        for case in cases:
            start = time.process_time()
            judge(*case)
            seconds.setdefault(name, []).append(time.process_time() - start)
    print(json.dumps(seconds))
