"""LaTeX for the page: the same formulas as `notation.latex` prints, spelled for their reader."""

from derive.notation.latex import Latex
from derive.notation.tree import Node


class PageLatex(Latex):
    def fraction(self, top: str, bottom: str, node: Node) -> str:
        """A fraction of numbers within a fraction takes a slash, not a second bar."""
        if node.kind == "div":
            top, bottom = map(self._storey, node.args, (top, bottom))
        return super().fraction(top, bottom, node)

    def _storey(self, node: Node, shown: str) -> str:
        is_plain = node.kind == "div" and all(arg.kind == "num" for arg in node.args)
        return "/".join(map(self.show, node.args)) if is_plain else shown


class WordLatex(PageLatex):
    """Word stores structure: a pair of brackets is one object, and a sum holds its terms."""

    def bracket(self, inner: str, opener: str, tall: bool) -> str:
        return super().bracket(inner, opener, tall=True)

    def name(self, text: str) -> str:
        # As operators, a star and a wide space are lost by LibreOffice.
        return (
            super()
            .name(text)
            .replace("*", r"{\text{*}}")
            .replace(r"\qquad", "\\text{\u2003\u2003}")
        )

    def _sum(self, node: Node) -> str:
        return f"{self.big_operator(node)} {{{self.term(node.args[2])}}}"

    _prod = _sum
