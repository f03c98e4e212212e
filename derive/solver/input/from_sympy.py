"""SymPy expressions as input: printed as LaTeX that our parser reads."""

import re
from typing import Any

from sympy.printing.latex import LatexPrinter


class _Printer(LatexPrinter):  # type: ignore[misc]
    def _print_Symbol(self, expression: Any, style: str = "plain") -> str:
        # SymPy prints a word as its letters, which are a product.
        printed = super()._print_Symbol(expression, style)
        return re.sub(r"(?<![\\\w])(?<![_^]\{)[A-Za-z]{2,}", r"\\mathrm{\g<0>}", printed)

    def _print_Indexed(self, expression: Any) -> str:
        indices = ",".join(map(self._print, expression.indices))
        return f"{self._print(expression.base)}_{{{indices}}}"

    def _print_Sum(self, expression: Any) -> str:
        return rf"\left({super()._print_Sum(expression)}\right)"

    def _print_Product(self, expression: Any) -> str:
        return rf"\left({super()._print_Product(expression)}\right)"


def as_latex(expression: object) -> str:
    return str(_Printer({"order": "none"}).doprint(expression))
