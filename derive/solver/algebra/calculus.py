"""Differentiate and take logarithms by the rules that a student knows, noting which were used."""

from fractions import Fraction

from derive.kernel.verdict import Unsupported
from derive.notation.tree import ONE, Node, div, fn, mul, neg, power, sub
from derive.solver.algebra.linearity import body_of, constants_out
from derive.solver.algebra.terms import UNIT, Algebra, Term, single

# A derivative is named after the first of these that it uses.
LAWS = ("quotient", "product", "chain", "power")
_OUTER = {
    "log": lambda u: div(ONE, u),
    "exp": lambda u: fn("exp", u),
    "sin": lambda u: fn("cos", u),
    "cos": lambda u: neg(fn("sin", u)),
    "tan": lambda u: div(ONE, power(fn("cos", u), 2)),
    "sinh": lambda u: fn("cosh", u),
    "cosh": lambda u: fn("sinh", u),
    "tanh": lambda u: sub(ONE, power(fn("tanh", u), 2)),
    "arctan": lambda u: div(ONE, Node("add", (ONE, power(u, 2)))),
}


class Differentiator:
    def __init__(self, algebra: Algebra, variable: Node) -> None:
        self.algebra, self.variable = algebra, variable
        self.rules: dict[str, None] = {}
        self.inner_factors: dict[Node, None] = {}

    def depends(self, node: Node) -> bool:
        return self.variable.text in node.names

    def of(self, node: Node) -> list[Term]:
        terms = self.algebra.terms(node)
        if len(terms) > 1:
            self.rules["termwise"] = None
        return self.algebra.collect(result for term in terms for result in self._of_term(term))

    def _of_term(self, term: Term) -> list[Term]:
        varying = [k for k, (base, _) in enumerate(term.factors) if self.depends(base)]
        if len(varying) > 1:
            self.rules[
                "quotient" if any(term.factors[k][1] < 0 for k in varying) else "product"
            ] = None
        result = []
        for k in varying:
            base, exponent = term.factors[k]
            lowered = Term(
                term.coefficient * exponent,
                (*term.factors[:k], (base, exponent - 1), *term.factors[k + 1 :]),
            )
            inner = self._of_base(base)
            if exponent != 1:
                self.rules["power"] = None
                self._chain(inner, base)
            is_alone = term.is_just(base)
            result += self.algebra.multiply(
                [lowered], inner if is_alone or not inner else [self._bracket(inner)]
            )
        return result

    def _bracket(self, terms: list[Term]) -> Term:
        return self.algebra.as_factor(self.algebra.leading_plus(terms))

    def _chain(self, inner: list[Term], argument: Node) -> None:
        if argument != self.variable and inner != [UNIT]:
            self.rules["chain"] = None
            self.inner_factors[self.algebra.build(inner)] = None

    def _of_base(self, base: Node) -> list[Term]:
        algebra, kind = self.algebra, base.kind
        if base == self.variable:
            return [UNIT]
        if kind in ("add", "neg", "mul", "div") or base.text == "sqrt":
            return self.of(base)
        if kind == "sum" and self.variable.args == base.args[:1]:
            self.rules["own term"] = None
            return self.of(base.args[2])
        if kind == "expect" or (kind == "sum" and base.args[0] not in self.variable.args):
            self.rules["termwise"] = None
            return constants_out(algebra, base, algebra.build(self.of(body_of(base))))
        if kind == "fn" and base.text in _OUTER:
            return self._composed(_OUTER[base.text](base.args[0]), base.args[0])
        if kind == "fn" and base.text == "gamma":
            return self._composed(mul(base, fn("digamma", base.args[0])), base.args[0])
        if kind == "fn" and base.text == "digamma":
            return self._composed(fn("trigamma", base.args[0]), base.args[0])
        if kind == "pow":
            return self._of_power(base, *base.args)
        raise Unsupported(f"the derivative of {base.text or kind}")

    def _composed(self, outer: Node, argument: Node) -> list[Term]:
        inner = self.of(argument)
        self._chain(inner, argument)
        return (
            self.algebra.multiply([self._bracket(inner)], self.algebra.terms(mul(ONE, outer)))
            if inner
            else []
        )

    def _of_power(self, node: Node, base: Node, exponent: Node) -> list[Term]:
        result = []
        if self.depends(base):
            self.rules["power"] = None
            lowered = power(base, self.algebra.tidy(sub(exponent, ONE), lambda *_: True))
            result += self._composed(mul(exponent, lowered), base)
        if self.depends(exponent):
            result += self._composed(
                node if base.text == "e" else mul(node, fn("log", base)), exponent
            )
        return result


def derivative(algebra: Algebra, node: Node, variable: Node) -> Node:
    return algebra.build(Differentiator(algebra, variable).of(node))


def logarithm(algebra: Algebra, node: Node) -> list[Term]:
    """The logarithm of a positive product, as a sum. A big product becomes a sum of logarithms."""
    terms = algebra.terms(node)
    if len(terms) != 1 or terms[0].coefficient < 0:
        return [single(fn("log", node))]
    coefficient, factors = terms[0]
    parts = [
        (Node("num", (), str(n)), Fraction(e))
        for n, e in ((coefficient.numerator, 1), (coefficient.denominator, -1))
        if n != 1
    ]
    result = []
    for base, exponent in [*parts, *factors]:
        result += [term.times(exponent) for term in _log_of_base(algebra, base, exponent)]
    return result


def _log_of_base(algebra: Algebra, base: Node, exponent: Fraction) -> list[Term]:
    if base.kind == "fn" and base.text == "exp":
        return algebra.terms(base.args[0])
    if base.kind == "const" and base.text == "e":
        return [UNIT]
    if base.kind == "prod":
        return [single(Node("sum", (*base.args[:2], fn("log", base.args[2]))))]
    if base.kind == "pow" and algebra.terms(base) == [single(base)]:
        inner = logarithm(algebra, base.args[0])
        if inner == [UNIT]:
            return algebra.terms(base.args[1])
        return algebra.multiply([algebra.as_factor(algebra.terms(base.args[1]))], inner)
    if base.kind in ("mul", "div", "pow") and algebra.terms(base) != [single(base)]:
        return _gathered(algebra, base)
    return [single(fn("log", base))]


def _gathered(algebra: Algebra, node: Node) -> list[Term]:
    """Factors with no unknown stay under one logarithm, as in log(2 pi)."""
    term = algebra.terms(node)[0]
    varying, fixed = term.part(lambda base: base.names & algebra.unknowns or not algebra.unknowns)
    if len(fixed.factors) + (fixed.coefficient != 1) < 2:
        return logarithm(algebra, node)
    is_below = all(exponent < 0 for _, exponent in fixed.factors)
    constant = single(fn("log", algebra.built(fixed.inverted if is_below else fixed))).times(
        -1 if is_below else 1
    )
    return [constant, *(logarithm(algebra, algebra.built(varying)) if varying.factors else [])]


def logarithms_split(algebra: Algebra, node: Node, everywhere: bool = False) -> Node:
    """Each logarithm that holds an unknown written as a sum."""
    node = node.map(lambda arg: logarithms_split(algebra, arg, everywhere))
    is_wanted = everywhere or bool(node.names & algebra.unknowns)
    if node.kind == "fn" and node.text == "log" and is_wanted:
        return algebra.build(logarithm(algebra, node.args[0]))
    return node
