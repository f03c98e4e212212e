"""The laws of exponents."""

from collections.abc import Callable
from fractions import Fraction

from derive.notation.tree import ONE, Node, add, fn, mul, num, power, rational
from derive.solver.algebra.linearity import body_of, varies_under, with_body
from derive.solver.algebra.terms import Algebra, Factor, Term, always

E = Node("const", (), "e")


def as_power(node: Node) -> tuple[Node, Node]:
    """The base and the exponent, whichever way the power is written."""
    if node.kind == "fn" and node.text == "exp":
        return E, node.args[0]
    return (node.args[0], node.args[1]) if node.kind == "pow" else (node, ONE)


def raised_like(model: Node, base: Node, exponent: Node) -> Node:
    """A power, written with `exp` if the model is."""
    if model.kind == "fn" and model.text == "exp":
        return fn("exp", exponent)
    return base if exponent == ONE else power(base, exponent)


def exponent_of(algebra: Algebra, factor: Factor) -> Node:
    return algebra.tidy(mul(num(factor[1]), as_power(factor[0])[1]), always)


def merged_powers(algebra: Algebra, term: Term) -> Term:
    """Powers of one base as one, with their exponents added."""
    groups: dict[Node, list[Factor]] = {}
    word, scalars = term.part(algebra.is_matrix)
    for factor in scalars.factors:
        groups.setdefault(as_power(factor[0])[0], []).append(factor)
    parts = [[Term(term.coefficient)]]
    for base, group in groups.items():
        exponent = algebra.tidy(add(*(exponent_of(algebra, factor) for factor in group)), always)
        is_plain = len(group) == 1 and (group[0][1] in (1, -1) or group[0][0] == base)
        if is_plain:
            parts.append([Term(Fraction(1), tuple(group))])
        elif rational(exponent) != 0:
            parts.append(
                [algebra.as_factor(algebra.terms(raised_like(group[0][0], base, exponent)))]
            )
    return algebra.multiply(*parts, [word])[0]


def merged_roots(algebra: Algebra, term: Term) -> Term:
    """Several square roots as one."""
    roots = [(base, e) for base, e in term.factors if abs(e) == Fraction(1, 2)]
    if len(roots) < 2 or not any(base.names for base, _ in roots):
        return term
    inner = algebra.tidy(mul(*(power(base, int(2 * e)) for base, e in roots)))
    rest = tuple(factor for factor in term.factors if factor not in roots)
    return Term(term.coefficient, (*rest, (inner, Fraction(1, 2))))


def separated(algebra: Algebra, node: Node, is_positive: Callable[[Node], bool]) -> Node:
    """Powers in sums and expectations split in two, where that lets the unknowns come outside."""
    node = node.map(lambda arg: separated(algebra, arg, is_positive))
    if node.kind not in ("sum", "expect") or not node.names & algebra.unknowns:
        return node

    def varies(part: Node) -> bool:
        return varies_under(algebra, node, part)

    def halves(factor: Factor) -> list[Term]:
        written, outer = factor
        base, exponent = as_power(written)
        if varies(exponent) and not varies(base):
            terms = algebra.terms(exponent, always)
            inside = [term for term in terms if varies(algebra.built(term))]
            outside = [term for term in terms if term not in inside]
            pair = [raised_like(written, base, algebra.build(part)) for part in (outside, inside)]
        elif varies(base) and not varies(exponent) and len(algebra.terms(base)) == 1:
            moving, fixed = algebra.terms(base)[0].part(varies)
            if not is_positive(algebra.built(fixed)):
                return [Term(Fraction(1), (factor,))]
            pair = [
                raised_like(written, base=algebra.built(p), exponent=exponent)
                for p in (fixed, moving)
            ]
        else:
            return [Term(Fraction(1), (factor,))]
        if not pair[0].names & algebra.unknowns or pair[1].names & algebra.unknowns:
            return [Term(Fraction(1), (factor,))]
        moved = algebra.as_factor(algebra.terms(pair[1])).factors
        if all(is_positive(own) and (e * outer).denominator == 1 for own, e in moved):
            whole = ((own, e * outer) for own, e in moved)
            return [Term(Fraction(1), ((pair[0], outer), *whole))]
        return [Term(Fraction(1), tuple((part, outer) for part in pair))]

    terms = algebra.terms(body_of(node))
    changed = [algebra.multiply([Term(t.coefficient)], *map(halves, t.factors))[0] for t in terms]
    return node if changed == algebra.multiply(terms) else with_body(node, algebra.build(changed))
