"""Check generated identities and their spoiled twins; exit 1 on any unsound verdict."""

import argparse
import json
import sys
import traceback
from functools import partial
from multiprocessing import Pool

from claims.pairs import Claim, pair
from report import Tally

import derive


def verdict(claim: Claim) -> str:
    try:
        steps = derive.check_text(claim.text, format="markdown").steps
    except Exception:  # one crash must not lose the rest of a long run
        traceback.print_exc()
        return "crash"
    return str(steps[-1].verdict) if steps else "unread"


def judge(seed: int, number: int) -> list[tuple[Claim, str]]:
    return [(claim, verdict(claim)) for claim in pair(seed, number)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000, help="pairs to generate")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--workers", type=int, default=1, help="processes to check with")
    parser.add_argument("--json", action="store_true", help="print the counts as JSON")
    args = parser.parse_args()
    if min(args.count, args.workers) < 1:
        parser.error("--count and --workers must be at least 1")

    tally = Tally()
    with Pool(args.workers) as pool:
        results = pool.imap(partial(judge, args.seed), range(args.count), chunksize=25)
        for number, judged in enumerate(results):
            for claim, found in judged:
                tally.add(number, claim, found)
    print(json.dumps(tally.as_json()) if args.json else tally.as_text())
    return int(bool(tally.offenders))


if __name__ == "__main__":
    sys.exit(main())
