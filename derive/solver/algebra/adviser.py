"""SymPy as an adviser: it suggests factors and simpler forms, which the kernel then judges.

Sums, moments and members of families go to SymPy as plain symbols, since it mishandles them.
"""

import operator
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from math import ceil, comb, prod
from typing import Any

import sympy

from derive import limits
from derive.errors import LimitError
from derive.kernel.verdict import Unsupported
from derive.notation.tree import ZERO, Node, fn, power, rational, size
from derive.solver.algebra import sympy_powers
from derive.solver.algebra.powers import E, merged_roots
from derive.solver.algebra.terms import UNIT, Algebra, Term, negated

_FUNCTIONS = {
    "log": sympy.log, "exp": sympy.exp, "sqrt": sympy.sqrt, "sin": sympy.sin, "cos": sympy.cos,
    "tan": sympy.tan, "arctan": sympy.atan, "arccos": sympy.acos, "arcsin": sympy.asin,
}  # fmt: skip
_NAMES = {function: name for name, function in _FUNCTIONS.items()}
_LONGEST_TURNED = 40  # Asking the sign of a longer bracket is slow, and seldom makes it plainer.
_PI = Node("const", (), r"\pi")
_OPERATORS = {
    "add": operator.add,
    "mul": operator.mul,
    "div": operator.truediv,
    "pow": operator.pow,
}


def elementary(node: Node, convert: Callable[[Node], Any]) -> Any | None:
    """Arithmetic and elementary functions in SymPy, with `convert` for the arguments."""
    kind = node.kind
    if kind == "num":
        value = rational(node) or Fraction(0)
        return sympy.Rational(value.numerator, value.denominator)
    if kind == "const":
        return {"e": sympy.E, r"\pi": sympy.pi}.get(node.text, sympy.oo)
    if kind not in ("add", "neg", "mul", "div", "pow") and (
        kind != "fn" or node.text not in _FUNCTIONS
    ):
        return None
    first, *rest = map(convert, node.args)
    if kind == "fn":
        return _FUNCTIONS[node.text](first)
    return -first if kind == "neg" else reduce(_OPERATORS[kind], rest, first)


def _expanded_size(node: Node) -> int:
    """At most how many terms there are, above or below the line, once all is multiplied out."""
    sizes = [min(_expanded_size(arg), limits.SYMPY_TERMS + 1) for arg in node.args]
    count = rational(node.args[1]) if node.kind == "pow" else None
    if count is not None:
        return comb(sizes[0] + ceil(abs(count)) - 1, sizes[0] - 1)
    if node.kind in ("mul", "div", "neg"):
        return prod(sizes)
    if node.kind == "add":
        return sum(sizes)
    return 1 if max(sizes, default=0) <= limits.SYMPY_TERMS else limits.SYMPY_TERMS + 1


def _is_root(node: Node) -> bool:
    exponent = rational(node.args[1]) if node.kind == "pow" else None
    return node.text == "sqrt" or (exponent is not None and exponent.denominator > 1)


def _is_nested_surd(node: Node) -> bool:
    """SymPy can take a minute over the sign of a sum of these, as a cubic's roots are."""
    inner = node.args[0] if _is_root(node) and not node.names else ZERO
    return inner.kind == "add" and any(map(_is_root, inner.walk()))


class Adviser:
    def __init__(self, algebra: Algebra, is_positive: Callable[[Node], bool]) -> None:
        self.algebra = algebra
        self._is_positive = is_positive
        self._symbols: dict[Node, Any] = {}
        self._nodes: dict[Any, Node] = {}

    def expression(self, node: Node) -> Any:
        """SymPy has no budget of its own, so it is only asked about small expressions."""
        exponents = (
            rational(part.args[1]) or Fraction() for part in node.walk() if part.kind == "pow"
        )
        if size(node) > limits.SYMPY_NODES:
            raise LimitError(
                f"an expression to be factored passes the limit of {limits.SYMPY_NODES} parts"
            )
        if any(abs(exponent) > limits.SYMPY_DEGREE for exponent in exponents):
            raise LimitError(f"a power to be factored passes the limit of {limits.SYMPY_DEGREE}")
        if _expanded_size(node) > limits.SYMPY_TERMS:
            raise LimitError(f"factoring would pass the limit of {limits.SYMPY_TERMS:,} terms")
        return self._convert(node)

    def _convert(self, node: Node) -> Any:
        if node.kind == "mul" and any(map(self.algebra.is_matrix, node.args)):
            word, scalars = self.algebra.terms(node)[0].part(self.algebra.is_matrix)
            return self._convert(self.algebra.built(scalars)) * self.symbol(
                self.algebra.built(word)
            )
        found = None if _is_nested_surd(node) else elementary(node, self._convert)
        return self.symbol(node) if found is None else found

    def symbol(self, node: Node) -> Any:
        if node not in self._symbols:
            sign = {"positive": True} if self._is_positive(node) else {"real": True}
            self._symbols[node] = symbol = sympy.Symbol(f"v{len(self._symbols):03}", **sign)
            self._nodes[symbol] = node
        return self._symbols[node]

    def tree(self, expression: Any) -> Node:
        return self.algebra.build(self.terms(expression))

    def terms(self, expression: Any) -> list[Term]:
        if expression == 0:
            return []
        return self.algebra.leading_plus(
            [self._term(term) for term in expression.as_ordered_terms()]
        )

    def _term(self, expression: Any) -> Term:
        number, rest = expression.as_coeff_Mul(rational=True)
        factors = [self._factor(factor) for factor in sympy.Mul.make_args(rest) if factor != 1]
        return self._primitive(Term(Fraction(int(number.p), int(number.q)), tuple(factors)))

    def _primitive(self, term: Term) -> Term:
        """With numbers taken out of brackets, and each bracket turned positive if it can be."""
        algebra, (coefficient, _), factors = self.algebra, term, []
        for base, exponent in term.factors:
            if (
                base.kind == "add"
                and exponent.denominator == 1
                and (len(term.factors) > 1 or exponent != 1)
            ):
                inner = algebra.terms(base)
                scale = algebra.common_factor(inner, lambda _: False)
                opposite = algebra.build(negated(inner))
                if all(t.coefficient < 0 for t in inner) or (
                    inner[1:] and size(base) <= _LONGEST_TURNED and self._is_positive(opposite)
                ):
                    scale = scale.times(-1)
                base = algebra.build(algebra.leading_plus(algebra.divided(inner, scale)))
                coefficient *= scale.coefficient ** int(exponent)
            factors.append((base, exponent))
        return Term(coefficient, tuple(factors))

    def _factor(self, expression: Any) -> tuple[Node, Fraction]:
        base, exponent = expression.as_base_exp()
        if exponent.is_Rational and base != sympy.E and not (base.is_Rational and base.q != 1):
            return self._atom(base), Fraction(int(exponent.p), int(exponent.q))
        exponent = sympy.factor(exponent) if exponent.as_numer_denom()[1].free_symbols else exponent
        return power(self._atom(base), self.tree(exponent)) if exponent != 1 else E, Fraction(1)

    def _atom(self, expression: Any) -> Node:
        if expression in self._nodes:
            return self._nodes[expression]
        if expression in (sympy.E, sympy.pi):
            return E if expression == sympy.E else _PI
        if expression.is_Add or expression.is_Mul or expression.is_Rational or expression.is_Pow:
            return self.tree(expression)
        if expression.func in _NAMES or expression.func == sympy.Abs:
            return fn(_NAMES.get(expression.func, "abs"), self.tree(expression.args[0]))
        raise Unsupported("a value that is not real and elementary")

    def simplest(self, node: Node) -> Node:
        """The shortest of several forms."""
        expression = self.expression(node)
        merged = sympy.powsimp(sympy.expand_power_base(sympy.powdenest(expression)))
        forms = [merged, sympy.factor_terms(sympy.together(merged))]
        if sympy.count_ops(merged) < 80:
            plain = sympy.powsimp(sympy.expand(merged, log=False))
            forms += [plain, sympy_powers.factored(plain)]
        if any(not part.exp.is_Rational for part in expression.atoms(sympy.Pow)):
            terms = [self._with_signs(term) for term in sympy.Add.make_args(expression)]
            forms += [
                sympy.Add(*map(arrange, terms))
                for arrange in (sympy_powers.apart, sympy_powers.nested, sympy_powers.grouped)
            ]
        best = min(map(self.terms, forms), key=lambda terms: size(self.algebra.build(terms)))
        is_safe = all(
            self._is_positive(b) for t in best for b, e in t.factors if e.denominator == 2
        )
        return self.algebra.build(merged_roots(self.algebra, t) if is_safe else t for t in best)

    def _with_signs(self, product: Any) -> Any:
        """Each sum of known sign in a product as a positive symbol, so that its powers combine."""
        if product.is_Mul:
            return sympy.Mul(*map(self._with_signs, product.args))
        if product.is_Pow:
            return self._with_signs(product.base) ** product.exp
        if not product.is_Add:
            return product
        if not (factored := sympy_powers.factored(product)).is_Add:
            return self._with_signs(factored)
        for sign in (1, -1):
            if self._is_positive(bracket := self.tree(sign * product)):
                return sign * self.symbol(bracket)
        return product

    def untangled(self, node: Node) -> Node:
        """Each term with one power of each positive base."""
        terms = sympy.Add.make_args(self.expression(node))
        return self.tree(sympy.Add(*(sympy_powers.apart(self._with_signs(term)) for term in terms)))

    def termwise(self, node: Node) -> Node:
        """Each term in its simplest form, with no common denominator."""
        algebra = self.algebra
        terms = (self.simplest(algebra.built(term)) for term in algebra.terms(node))
        return algebra.build(algebra.collect(t for term in terms for t in algebra.terms(term)))

    def factors(self, node: Node) -> tuple[Term, list[tuple[Node, Fraction]]]:
        """Over one denominator and factored: the number in front, and the powers."""
        terms = self.terms(sympy_powers.factored(sympy.powsimp(self.expression(node))))
        scale = self.algebra.common_factor(terms, lambda _: False) if terms[1:] else UNIT
        term = self.algebra.as_factor(self.algebra.divided(terms, scale)).times(scale.coefficient)
        return Term(term.coefficient), list(term.factors)

    def real_roots(self, node: Node, unknown: Node) -> list[Node]:
        """Of a cubic or quartic with numbers for coefficients. Sturm's theorem counts them."""
        polynomial = sympy.Poly(self.expression(node), self.symbol(unknown))
        if not polynomial.domain.is_Numerical:
            raise Unsupported("a cubic or quartic with irrational coefficients")
        roots = [
            root
            for root in sympy.roots(polynomial, trig=True, quartics=False)
            if abs(sympy.im(root.evalf(30))) < 1e-20
        ]
        if len(roots) != polynomial.count_roots():
            raise Unsupported("the roots of this polynomial")
        return [self.tree(root) for root in roots]

    def angles(self, function: str, value: Node, ends: list[Node], most: int) -> list[Node]:
        """Every angle between two ends at which sin, cos or tan takes a value."""
        first = _FUNCTIONS["arc" + function](self.expression(value))
        low, high = sorted(self.expression(end) for end in ends)
        turns = range(int(sympy.floor(low / (2 * sympy.pi))) - 1, int(high / (2 * sympy.pi)) + 2)
        if len(turns) > most:
            raise LimitError(f"the interval passes the limit of {most} turns of the circle")
        second = {"sin": sympy.pi - first, "cos": -first, "tan": sympy.pi + first}[function]
        found = {a + 2 * sympy.pi * k for a in (first, second) for k in turns if first.is_real}
        return [self.tree(angle) for angle in sorted(found) if low <= angle <= high]

    def eliminant(self, first: Node, second: Node, unknown: Node) -> Node | None:
        """A consequence of two polynomial equations that is free of one unknown."""
        expressions, symbol = (
            [self.expression(first), self.expression(second)],
            self.symbol(unknown),
        )
        if not all(
            e.is_polynomial() and 0 < sympy.total_degree(e) <= 6 and e.has(symbol)
            for e in expressions
        ):
            return None
        return self.tree(sympy.factor(sympy.resultant(*expressions, symbol)))

    def factored(self, node: Node) -> Node:
        number, factors = self.factors(node)
        return (
            self.algebra.built(Term(number.coefficient, tuple(factors)))
            if number.coefficient
            else ZERO
        )
