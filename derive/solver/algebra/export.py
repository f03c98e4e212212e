"""Results as SymPy expressions. Names from the user reach only `Symbol` and its kin."""

import operator
import re
from functools import reduce
from typing import Any

import sympy

from derive.meaning.context import SCALAR, Context
from derive.meaning.definitions import expand
from derive.meaning.names import without_index
from derive.meaning.shapes import Shapes, involves_matrices
from derive.notation.tree import MOMENTS, Node
from derive.solver.algebra.adviser import elementary
from derive.solver.squares import unsquared

_FUNCTIONS = {
    "abs": "Abs",
    "binom": "binomial",
    "max": "Max",
    "min": "Min",
    "ceil": "ceiling",
    "arcsin": "asin",
}
_OPERATORS = {
    "sum": "Sum", "prod": "Product", "int": "Integral", "deriv": "Derivative", "at": "Subs",
    "expect": "Expectation", "var": "Variance", "cov": "Covariance",
    "transpose": "Transpose", "inverse": "Inverse", "trace": "Trace", "det": "Determinant",
}  # fmt: skip


def to_sympy(node: Node, context: Context) -> Any:
    """With every named quantity written out, so that only the problem's own symbols remain."""
    if node.kind == "list":
        return sympy.Tuple(*(to_sympy(arg, context) for arg in node.args))
    node, shapes = expand(unsquared(node), context.definitions), Shapes(context.shapes)
    if involves_matrices([node], context.shapes):
        node = shapes.explicit(node)[0]
    return _Exporter(context, shapes).convert(node)


def _name(text: str) -> str:
    """`\\hat{\\beta}_{1}` is `betahat_1`, as SymPy spells it."""
    text = re.sub(r"\\math[a-z]+", "", without_index(text))
    return re.sub(r"[\\{} ]", "", re.sub(r"\\(hat|bar|tilde)\{([^{}]*)\}", r"\2\1", text))


class _Exporter:
    def __init__(self, context: Context, shapes: Shapes) -> None:
        self.context, self.shapes = context, shapes

    def size(self, name: str) -> Any:
        name = self.shapes.dimension(name)
        return sympy.Integer(int(name)) if name.isdigit() else sympy.Symbol(_name(name))

    def convert(self, node: Node) -> Any:
        kind = node.kind
        if kind in ("sym", "idx"):
            return self._symbol(node)
        if entry := re.fullmatch(r"\(#\)_\{(\d+)\}", node.text):
            return self._entry(node.args[0], int(entry[1]) - 1)
        if kind == "mul":
            return self._product([self.convert(arg) for arg in node.args])
        if (found := elementary(node, self.convert)) is not None:
            return found
        if kind == "matrix":
            return sympy.ImmutableMatrix(
                [[self.convert(entry) for entry in row.args] for row in node.args]
            )
        if kind in ("identity", "ones"):
            return (
                sympy.Identity(self.size(node.text))
                if kind == "identity"
                else sympy.OneMatrix(self.size(node.text), 1)
            )
        if kind in ("sum", "prod", "int"):
            variable, over, body = node.args
            limits = tuple(map(self.convert, (variable, *over.args)))
            binder, inner = getattr(sympy, _OPERATORS[kind]), self.convert(body)
            if kind == "sum" and body.has("matrix") and inner.is_Matrix:
                return inner.as_explicit().applyfunc(lambda entry: binder(entry, limits))
            return binder(inner, limits)
        if kind in MOMENTS:
            from sympy import stats

            parts = (*node.args[:-1], *node.args[-1].args[:1])
            return getattr(stats, _OPERATORS[kind])(*map(self.convert, parts))
        return self._application(node, [self.convert(arg) for arg in node.args])

    def _entry(self, solved: Node, position: int) -> Any:
        """Of A^{-1} b, by Cramer's rule: SymPy would invert the matrix just to print an entry."""
        square, known = self.convert(solved.args[0].args[0]), self.convert(solved.args[1])
        changed = square.as_explicit().as_mutable()
        changed[:, position] = known.as_explicit()
        return sympy.Determinant(changed.as_immutable()) / sympy.Determinant(square)

    def _application(self, node: Node, args: list[Any]) -> Any:
        if node.kind == "transpose" and isinstance(args[0], sympy.MatrixBase):
            return args[0].T
        name = _OPERATORS.get(node.kind) or _FUNCTIONS.get(node.text, node.text)
        if node.kind == "call" or not hasattr(sympy, name):
            return sympy.Function(_name(node.text.partition("(")[0] or node.kind))(*args)
        return getattr(sympy, name)(*args)

    def _product(self, parts: list[Any]) -> Any:
        if not any(part.is_Matrix for part in parts):
            return sympy.Mul(*parts)
        if all(isinstance(part, sympy.MatrixBase) for part in parts if part.is_Matrix):
            # Asking a lazy product for its entries is hundreds of times slower.
            written = reduce(operator.mul, parts)
            return written[0, 0] if written.shape == (1, 1) else written
        whole = sympy.MatMul(*parts)
        return sympy.Trace(whole) if whole.shape == (1, 1) else whole

    def _symbol(self, node: Node) -> Any:
        name, shape = _name(node.text), self.shapes.of_name(node.text)
        if shape != SCALAR and node.args:
            indices = tuple(map(self.convert, node.args))
            return sympy.FunctionMatrix(
                *map(self.size, shape),
                sympy.Lambda(
                    (j := sympy.Dummy("j"), sympy.Dummy("k")),
                    sympy.IndexedBase(name)[(*indices, j)],
                ),
            )
        if shape != SCALAR:
            return sympy.MatrixSymbol(name, *map(self.size, shape))
        symbol = (
            sympy.IndexedBase(name)[tuple(map(self.convert, node.args))]
            if node.args
            else sympy.Symbol(name)
        )
        if node.text in self.context.random and not node.args:
            from sympy.stats.rv import RandomSymbol

            return RandomSymbol(symbol)
        return symbol
