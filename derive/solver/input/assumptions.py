"""Sort what the user assumed into facts and definitions, and add the names that go unsaid."""

import re
from collections.abc import Collection, Sequence

from derive.meaning.context import Context, Definition
from derive.meaning.definitions import define, mean_by_convention
from derive.meaning.facts import independent_draws
from derive.meaning.names import accented, without_index
from derive.notation.tree import (
    ONE,
    ZERO,
    Node,
    div,
    moment,
    mul,
    power,
    rel,
    sub,
    sym,
    symbols,
    unique,
)
from derive.solver.input.spelling import split_at_commas

# What a word says of one symbol, which stands at the #.
QUALITIES = {
    "positive": "# > 0",
    "negative": "# < 0",
    "nonnegative": r"# \ge 0",
    "nonpositive": r"# \le 0",
    "nonzero": r"# \ne 0",
    "symmetric": "# = {#}^T",
    "positivedefinite": r"# \succ 0",
    "positivesemidefinite": r"# \succeq 0",
}
_QUALITY = (
    r"positive[- ](?:semi-?)?definite|(?:non-?)?(?:positive|negative)|non-?zero|symmetric"
    r"|iid|i\.i\.d\.|independent|uncorrelated"
)
_DESCRIBED = re.compile(
    r"(.+?)(?:\s(?:is|are)\s)?\s*(?:\\text\{\s*)?"
    rf"((?:{_QUALITY})(?:(?: and |, | )(?:{_QUALITY}))*)"
    r"(?:(?<=independent) of ([^\s,]+))?\s*\}?"
)


def described(text: str) -> tuple[str, list[str]] | None:
    """The subjects and the qualities in words such as `X and Y are independent`."""
    match = _DESCRIBED.fullmatch(text)
    # That X and Y are independent of Z says nothing about X and Y.
    if not match or (match[3] and split_at_commas(match[1])[1:]):
        return None
    qualities = [re.sub(r"\W", "", words) for words in re.findall(_QUALITY, match[2])]
    return f"{match[1]}, {match[3] or ''}", qualities


def between_draws(variables: Sequence[Node], quality: str) -> list[Node]:
    """What it is for random variables to be iid, independent or uncorrelated."""
    pairs = [(a, b) for k, b in enumerate(variables) for a in variables[:k]]
    if quality == "uncorrelated":
        return [rel(moment("cov", a, b), "=", ZERO) for a, b in pairs]
    within = [fact for v in variables if v.args for fact in independent_draws(v, quality == "iid")]
    return [rel(a, r"\perp", b) for a, b in pairs] + within


def as_definition(fact: Node, reserved: Collection[str]) -> Definition | None:
    """An equation that gives a name to a formula, unless the name is an unknown or has data."""
    head, body = fact.args[0], fact.args[-1]
    name = head.args[0] if head.kind == "pow" and head.args[1].text == "2" else head
    if fact.text != "=" or name.kind not in ("sym", "idx", "call") or name.text in reserved:
        return None
    is_formula = not body.contains(name) and not body.names <= head.names - {name.text}
    return define(head, body) if is_formula else None


def conventions(
    trees: Sequence[Node], defined: list[Definition], context: Context
) -> list[Definition]:
    """A bar is a mean, and beside random draws s squared is their sample variance."""
    taken = {name for definition in defined for name in definition.head.names}
    spreads = _sample_variance(trees, taken, context)
    trees = [*trees, *(definition.body for definition in spreads)]
    nodes = unique(n for tree in trees for n in tree.walk() if n.kind in ("sym", "call"))
    known = {definition.head for definition in defined}
    bars = sorted((n for n in nodes if n.text not in taken and n not in known), key=repr)
    return [*spreads, *filter(None, (mean_by_convention(bar, trees, context) for bar in bars))]


def _sample_variance(trees: Sequence[Node], taken: set[str], context: Context) -> list[Definition]:
    draws = {s.text: s for s in symbols(*trees) if s.args and s.text in context.random}
    others = {name for tree in trees[1:] for name in tree.names}
    heads = [power(sym(name), 2) for name in "sS" if name not in taken | others]
    used = [head for head in heads if trees[0].contains(head)]
    if len(draws) != 1 or len(context.ranges) != 1 or not used:
        return []
    ((index, over),), (draw,) = context.ranges.items(), draws.values()
    gap = sub(draw.with_args([sym(index)]), accented(sym(without_index(draw.text)), r"\bar"))
    total = Node("sum", (sym(index), over, power(gap, 2)))
    return [Definition(used[0], mul(div(ONE, sub(over.args[1], ONE)), total))]
