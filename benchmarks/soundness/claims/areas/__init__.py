"""The rules of each area. A rule fills a textbook identity with random expressions."""

from ..identity import Rule
from . import derivatives, expectations, logarithms, matrices, sums

AREAS: dict[str, list[Rule]] = {
    "sums": sums.RULES,
    "expectations": expectations.RULES,
    "matrices": matrices.RULES,
    "logarithms": logarithms.RULES,
    "derivatives": derivatives.RULES,
}
