"""SymPy expressions as input: printed as LaTeX that our parser reads."""

from typing import Any

from sympy.printing.latex import LatexPrinter


class _Printer(LatexPrinter):  # type: ignore[misc]
    def _print_Indexed(self, expression: Any) -> str:  # noqa: N802
        indices = ",".join(map(self._print, expression.indices))
        return f"{self._print(expression.base)}_{{{indices}}}"

    def _print_Sum(self, expression: Any) -> str:  # noqa: N802
        return rf"\left({super()._print_Sum(expression)}\right)"

    def _print_Product(self, expression: Any) -> str:  # noqa: N802
        return rf"\left({super()._print_Product(expression)}\right)"


def as_latex(expression: object) -> str:
    return str(_Printer({"order": "none"}).doprint(expression))
