"""A tree's normal form."""

from collections.abc import Callable
from fractions import Fraction
from functools import reduce

from derive.kernel.normal import binders, grids, powers, words
from derive.kernel.normal.derivatives import derivative
from derive.kernel.normal.functions import function, pi
from derive.kernel.normal.grids import Form, entrywise
from derive.kernel.normal.moments import expectation
from derive.kernel.normal.poly import ONE, Algebra, Atom, Poly, constant, product, total
from derive.kernel.normal.substitution import substitute
from derive.kernel.verdict import Unsupported
from derive.meaning.context import SCALAR
from derive.notation.tree import INFINITY, Node, rational, symbols


class Translator:
    def __init__(self, algebra: Algebra) -> None:
        self.algebra = algebra
        self.shapes = algebra.setting.shapes
        self.done: dict[Node, Form] = {}

    def form(self, node: Node) -> Form:
        found = self.done.get(node)
        if found is None:
            rule: Callable[[Node], Form] | None = getattr(self, "_" + node.kind, None)
            if rule is None:
                raise Unsupported(f"a {node.kind} inside a formula")
            found = self.done[node] = rule(node)
        return found

    def poly(self, node: Node) -> Poly:
        form = self.form(node)
        if not isinstance(form, Poly):
            raise Unsupported("a written-out matrix in this place")
        return form

    def differences(self, relation: Node) -> list[Poly]:
        """Left minus right, entry by entry."""
        left, right = map(self.form, relation.args)
        return grids.entries(grids.add(left, entrywise(Poly.__neg__, right)))

    def _num(self, node: Node) -> Form:
        return constant(int(node.text) if node.text.isdigit() else Fraction(node.text))

    def _sym(self, node: Node) -> Form:
        args = tuple(map(self.poly, node.args))
        return self.algebra.atom(
            "symbol", node.text, args, None, self.shapes.of_name(node.text)
        ).poly

    _idx = _sym

    def _const(self, node: Node) -> Form:
        if node == INFINITY:
            raise Unsupported("arithmetic with infinity")
        return powers.exp(self.algebra, ONE) if node.text == "e" else pi(self.algebra)

    def _identity(self, node: Node) -> Form:
        return ONE

    def _ones(self, node: Node) -> Form:
        length = self.shapes.dimension(node.text)
        ones = self.algebra.atom("constant", f"ones {length}", (), None, (length, "1"))
        row = words.transpose(ones.poly).leading[1]
        self.algebra.word_rules[(*row, ones)] = words.dimension(self.algebra, length)
        return ones.poly

    def _call(self, node: Node) -> Form:
        args = tuple(
            powers.cancelled(entry) for arg in node.args for entry in grids.entries(self.form(arg))
        )
        return self.algebra.atom("call", node.text, args, None, self.shapes.of_name(node.text)).poly

    def _add(self, node: Node) -> Form:
        forms = [self.form(arg) for arg in node.args]
        polys = [form for form in forms if isinstance(form, Poly)]
        return total(polys) if len(polys) == len(forms) else reduce(grids.add, forms)

    def _neg(self, node: Node) -> Form:
        return entrywise(Poly.__neg__, self.form(node.args[0]))

    def _mul(self, node: Node) -> Form:
        return reduce(grids.multiply, map(self.form, node.args))

    def _div(self, node: Node) -> Form:
        return grids.multiply(self.form(node.args[0]), self._raised(node.args[1], -1))

    def _has_scalar_factors(self, node: Node) -> bool:
        return node.kind in ("mul", "div") and all(
            isinstance(form, Poly) and not form.has_words for form in map(self.form, node.args)
        )

    def _raised(self, node: Node, exponent: int) -> Poly:
        """A whole power, taken factor by factor so that each divisor stays small."""
        if exponent < 0 and self._has_scalar_factors(node):
            signs = (1, -1) if node.kind == "div" else (1,) * len(node.args)
            return product(
                self._raised(a, exponent * s) for a, s in zip(node.args, signs, strict=True)
            )
        inner = rational(node.args[1]) if node.kind == "pow" else None
        if inner is not None and inner.denominator == 1:
            return self._raised(node.args[0], exponent * int(inner))
        return powers.whole_power(self.poly(node), exponent)

    def _log(self, node: Node) -> Poly:
        """The logarithm of an absolute value, taken factor by factor."""
        if node.kind == "mul" and self._has_scalar_factors(node):
            return total(map(self._log, node.args))
        if node.kind == "div":
            return self._log(node.args[0]) - self._log(node.args[1])
        if node.kind == "pow":
            return self.poly(node.args[1]) * self._log(node.args[0])
        if node.kind == "fn" and node.text == "sqrt":
            return self._log(node.args[0]).times(Fraction(1, 2))
        return powers.log(self.algebra, self.poly(node))

    def _pow(self, node: Node) -> Form:
        base, exponent = node.args[0], self.poly(node.args[1])
        if exponent.number is not None and exponent.number.denominator == 1:
            return self._raised(base, int(exponent.number))
        is_whole = self.algebra.setting.is_integer(node.args[1])
        if (is_whole and base.kind != "const") or not base.names:
            return powers.power(self.algebra, self.poly(base), exponent, is_whole)
        return self._root(base, exponent)

    def _root(self, base: Node, exponent: Poly) -> Poly:
        if powers.is_zero(self.poly(base)):
            return powers.power(self.algebra, self.poly(base), exponent, False)
        return powers.exp(self.algebra, exponent * self._log(base))

    def _fn(self, node: Node) -> Form:
        if node.text == "log":
            return self._log(node.args[0])
        if node.text == "sqrt":
            return self._root(node.args[0], constant(Fraction(1, 2)))
        return function(self.algebra, node.text, [self.poly(arg) for arg in node.args])

    def _limits(self, over: Node) -> list[Poly]:
        infinity = self.algebra.atom("constant", "infinity").poly
        ends = over.args if over.kind == "list" else (over,)
        return [
            (-infinity if end.kind == "neg" else infinity)
            if end.contains(INFINITY)
            else self.poly(end)
            for end in ends
        ]

    def _sum(self, node: Node) -> Form:
        variable, over, body = node.args
        index, limits = self.poly(variable), self._limits(over)
        if node.kind in ("sum", "prod") and len(limits) == 2 and not over.contains(INFINITY):
            operator = binders.summation if node.kind == "sum" else binders.big_product
            return entrywise(lambda entry: operator(entry, index, *limits), self.form(body))
        if node.kind == "prod":
            raise Unsupported("a product over a set")
        if node.kind == "sum":
            limits = [self.algebra.atom("call", "terms", tuple(limits)).poly]
        kind = "mean" if node.kind == "mean" else "int"
        return entrywise(
            lambda entry: binders.integral(kind, entry, index, *limits), self.form(body)
        )

    _prod = _int = _mean = _sum

    def _variable(self, node: Node) -> Atom:
        atom = self.poly(node).atom
        setting = self.algebra.setting
        aliases = {family for name, family in setting.entries.items() if family != name}
        if atom is None or aliases & setting.claim.names:
            raise Unsupported("a derivative that mixes a vector with its entries")
        return atom

    def _deriv(self, node: Node) -> Form:
        body, variable = node.args
        if variable.kind in ("sym", "idx"):
            atom = self._variable(variable)
            if atom.shape != SCALAR:
                return derivative(self.poly(body), atom)
            return entrywise(lambda entry: derivative(entry, atom), self.form(body))
        # The variable is a function of one symbol, such as its square.
        atom = self._variable(symbols(variable)[0])
        scale = powers.reciprocal(derivative(self.poly(variable), atom))
        return entrywise(lambda entry: derivative(entry, atom) * scale, self.form(body))

    def _at(self, node: Node) -> Form:
        changes = {self._variable(node.args[1]): self.poly(node.args[2])}
        return entrywise(lambda entry: substitute(entry, changes), self.form(node.args[0]))

    def _expect(self, node: Node) -> Form:
        given = [self.poly(condition) for condition in node.args[-1].args]
        return entrywise(lambda entry: expectation(entry, *given), self.form(node.args[0]))

    def _var(self, node: Node) -> Form:
        given = [self.poly(condition) for condition in node.args[-1].args]
        left, right = self.poly(node.args[0]), self.poly(node.args[-2])
        return expectation(left * right, *given) - expectation(left, *given) * expectation(
            right, *given
        )

    _cov = _var

    def _matrix(self, node: Node) -> Form:
        grid = [[self.poly(entry) for entry in row.args] for row in node.args]
        return grid if len(grid) * len(grid[0]) > 1 else grid[0][0]

    def _transpose(self, node: Node) -> Form:
        return grids.transpose(self.form(node.args[0]))

    def _inverse(self, node: Node) -> Form:
        form = self.form(node.args[0])
        return words.inverse(form) if isinstance(form, Poly) else grids.inverse(form)

    def _size(self, node: Node) -> Poly:
        return words.dimension(self.algebra, self.shapes.dimension(node.text))

    def _trace(self, node: Node) -> Form:
        form = self.form(node.args[0])
        if isinstance(form, Poly):
            return words.trace(form, self._size(node))
        if any(entry.has_words for entry in grids.entries(form)):
            raise Unsupported("the trace of a matrix in blocks")
        return total(row[k] for k, row in enumerate(form))

    def _det(self, node: Node) -> Form:
        form = self.form(node.args[0])
        if not isinstance(form, Poly):
            return grids.determinant(form)
        scale, rest = words.determinant(form)
        return powers.power(self.algebra, scale, self._size(node), True) * rest
