"""What notation itself says about a symbol: that it is a vector, a matrix, or random."""

import re
from collections.abc import Iterable, Mapping, Sequence

from derive.meaning.context import MATRIX, SCALAR, SQUARE, VECTOR, Shape
from derive.meaning.names import (
    IDENTITY,
    ONES,
    is_capital,
    is_word,
    letter_of,
    undecorated,
    without_index,
)
from derive.notation.tree import BINDERS, MOMENTS, Node, factors, indices_in, rational, symbols

SIZES = frozenset("npdkvND")
_NOISE = (r"\varepsilon", r"\epsilon")
# Letters that count or scale, even among matrices.
_USUALLY_SCALAR = frozenset(
    {*"nNmkK", r"\lambda", r"\sigma", r"\tau", r"\alpha", r"\eta", r"\nu", r"\rho", r"\kappa"}
)


def guess_shapes(trees: Sequence[Node], declared: Mapping[str, Shape]) -> dict[str, Shape]:
    """The declared shapes, and one for each other symbol that is used as a vector or matrix."""
    if not any(_is_evidence(node, declared) for tree in trees for node in tree.walk()):
        return dict(declared)
    guess = _ShapeGuess(trees, declared)
    for _ in range(3):
        before = len(guess.shapes)
        for node in guess.nodes:
            guess.learn_from(node)
        if len(guess.shapes) == before:
            break
    guess.take_lengths_from_sums()
    guess.take_sizes_from_the_one_count()
    return guess.shapes


def _is_evidence(node: Node, declared: Mapping[str, Shape]) -> bool:
    if node.kind in ("sym", "idx", "call"):
        name = node.text
        return (
            "\\math" in name
            or "\\vec" in name
            or name[0] in "I1"
            or undecorated(name) in declared
            or name in declared
        )
    is_inverse = node.kind == "pow" and node.args[1].kind == "neg"
    return is_inverse or node.kind in ("transpose", "trace", "det", "matrix") or node.text == "norm"


class _ShapeGuess:
    def __init__(self, trees: Sequence[Node], declared: Mapping[str, Shape]) -> None:
        self.shapes = dict(declared)
        self.nodes = [node for tree in trees for node in tree.walk()]
        self.scalars: set[str] = set()
        for node in self.nodes:
            if node.kind in ("div", "pow") or node.kind in BINDERS:
                self.scalars |= _plain_names(node.args[1])
            if (
                node.kind == "pow"
                and rational(node.args[1]) != -1
                and not is_capital(node.args[0].text)
            ):
                self.scalars.update(
                    part.text
                    for part in factors(node.args[0])
                    if not is_capital(part.text) and not node.has("transpose")
                )
        for node in self.nodes:
            name = node.text
            if node.kind in ("sym", "idx") and name not in self.shapes:
                if undecorated(name) in declared and not name.startswith(r"\bar"):
                    self.shapes[name] = declared[undecorated(name)]
                elif re.search(r"^(\\[a-z]+\{)?\\(mathbf|vec)\{", name):
                    self.mark(node)

    def take_lengths_from_sums(self) -> None:
        """A vector has as many entries as a sum over them has terms."""
        for node in self.nodes:
            if (
                node.kind in ("sum", "prod")
                and len(node.args[1].args) == 2
                and node.args[1].kind == "list"
            ):
                index, count = node.args[0], node.args[1].args[1]
                for entry in node.args[2].walk() if count.kind == "sym" else ():
                    whole = (
                        entry.args[:-1]
                        if entry.text == "[#]_{#}"
                        else [Node("sym", (), without_index(entry.text))]
                    )
                    if (
                        entry.kind in ("idx", "call")
                        and entry.args[-1:] == (index,)
                        and entry.text not in self.shapes
                    ):
                        for name in sorted(name for part in whole for name in part.names):
                            if self.shapes.get(name) in (VECTOR, MATRIX):
                                self.shapes[name] = (count.text, self.shapes[name][1])

    def take_sizes_from_the_one_count(self) -> None:
        """Beside a determinant or a trace, a lone n is the size of the matrix."""
        measured = [
            node.args[0]
            for node in self.nodes
            if node.kind in ("det", "trace") or node.text == "abs"
        ]
        counts = (
            {node.text for node in self.nodes if node.text in SIZES} - self.shapes.keys()
            if measured
            else ()
        )
        for count in counts if len(counts) == 1 else ():
            for part in (part for node in measured for part in factors(node)):
                name = (part.args[0] if part.kind == "pow" else part).text
                if self.shapes.get(name) in (MATRIX, SQUARE) and not any(
                    map(_is_rectangular, measured)
                ):
                    self.shapes[name] = (count, count)

    def is_open(self, node: Node) -> bool:
        name = node.text
        return (
            node.kind in ("sym", "idx", "call")
            and name not in self.shapes
            and name not in self.scalars
            and not (IDENTITY.fullmatch(name) or ONES.fullmatch(name) or is_word(name))
        )

    def rank(self, node: Node) -> Shape | None:
        """Whether a node is known to be a column, a row or a matrix."""
        if node.kind in ("sym", "idx", "call"):
            shape = (
                MATRIX
                if node.text[0] != "I" and IDENTITY.fullmatch(node.text)
                else self.shapes.get(node.text)
            )
            shape = VECTOR if ONES.fullmatch(node.text) else shape
            return shape and (
                shape[0] if shape[0] == "1" else "?",
                shape[1] if shape[1] == "1" else "?",
            )
        if node.kind == "matrix":
            return ("?" if node.args[1:] else "1", "?" if node.args[0].args[1:] else "1")
        if node.kind == "transpose":
            inner = self.rank(node.args[0])
            return inner and (inner[1], inner[0])
        if node.kind in ("add", "neg", "expect", "pow", "div", "sum"):
            parts = node.args if node.kind == "add" else [node.args[2 if node.kind == "sum" else 0]]
            return next(filter(None, map(self.rank, parts)), None)
        if node.kind == "deriv":
            return self.rank(node.args[1]) if self.rank(node.args[0]) in (None, SCALAR) else None
        if node.kind == "mul":
            ranks = [rank for rank in map(self.rank, node.args) if rank and rank != SCALAR]
            if ranks and not self.is_open(node.args[-1]):
                return ranks[0][0], ranks[-1][1]
        return SCALAR if node.kind in ("trace", "det") else None

    def mark(self, node: Node, shape: Shape | None = None) -> None:
        """Note that a node is not a scalar, which says the same of some of its symbols."""
        if self.is_open(node):
            self.shapes[node.text] = shape or (MATRIX if is_capital(node.text) else VECTOR)
        elif node.kind in ("add", "neg"):
            shape = shape or self.rank(node)
            for term in node.args:
                self.mark(term, shape if shape != SCALAR else None)
        elif node.kind in ("expect", "div") or (
            node.kind == "pow" and is_capital(node.args[0].text)
        ):
            self.mark(node.args[0], shape)
        elif node.kind == "sum":
            self.mark(node.args[2], shape)
        elif node.kind == "mul":
            self._mark_product(node, shape)

    def _mark_product(self, node: Node, shape: Shape | None) -> None:
        last = node.args[-1]
        for factor in node.args[:-1] if shape == VECTOR else node.args:
            base = factor.args[0] if factor.kind == "pow" else factor
            if (
                is_capital(base.text)
                and letter_of(base.text) not in ("N", "K")
                and base.kind != "call"
            ):
                self.mark(base, MATRIX)
        others = [self.rank(factor) for factor in node.args[:-1]]
        if letter_of(last.text) in _USUALLY_SCALAR - {r"\alpha"} or VECTOR in others:
            return
        if shape == VECTOR or (shape is None and not is_capital(last.text)):
            self.mark(last, VECTOR if shape or last.kind != "add" else None)

    def learn_from(self, node: Node) -> None:
        kind = node.kind
        if kind == "transpose" or (kind == "fn" and node.text == "norm"):
            self.mark(node.args[0])
        elif kind in ("trace", "det"):
            self.mark(node.args[0], MATRIX)
        elif kind in ("add", "rel"):
            shape = next((r for r in map(self.rank, node.args) if r and r != SCALAR), None)
            if shape and shape[0] != "1" and node.text in ("", "="):
                for part in node.args:
                    self.mark(part, shape)
        elif kind == "mul":
            self._learn_from_product(node)
        elif (
            kind == "pow"
            and rational(node.args[1]) == -1
            and self._looks_like_matrices(node.args[0])
        ):
            for symbol in symbols(node):
                self.mark(symbol, MATRIX)

    def _looks_like_matrices(self, inverted: Node) -> bool:
        """Several capitals to the power minus one, where nobody writes a fraction."""
        letters = symbols(inverted)
        is_all_capitals = len(letters) > 1 and all(
            is_capital(s.text) and letter_of(s.text) not in "NTKL" for s in letters
        )
        return is_all_capitals and not any(node.kind in ("div", *MOMENTS) for node in self.nodes)

    def _learn_from_product(self, node: Node) -> None:
        """A row is followed by matrices and then a column, and matrices stand beside matrices."""
        ranks = [self.rank(factor) for factor in node.args]
        start = next((k for k, rank in enumerate(ranks) if rank and rank != SCALAR), None)
        if start is None:
            return
        first = ranks[start]
        if first and first[0] == "1" and node.args[start + 1 :]:
            ends = [k for k in range(start + 1, len(ranks)) if ranks[k] == VECTOR]
            self.mark(
                Node("mul", node.args[start + 1 : ends[0] + 1 if ends else None]),
                VECTOR if ends or not is_capital(node.args[-1].text) else MATRIX,
            )
        elif first == MATRIX:
            self._mark_product(node, None)


def _is_rectangular(node: Node) -> bool:
    return any(
        factor.kind == "transpose" and is_capital(factor.args[0].text or "x")
        for factor in factors(node)
    )


def _plain_names(node: Node) -> set[str]:
    """The symbols that are factors or terms of a node, outside any matrix operation."""
    if node.kind in ("sym", "idx"):
        return {node.text}
    if node.kind in ("add", "neg", "list", "div") or (
        node.kind == "mul" and not node.has("transpose")
    ):
        return set().union(*map(_plain_names, node.args))
    return set()


def is_noise(name: str) -> bool:
    return letter_of(name) in ("e", "u", r"\eta", r"\xi", *_NOISE)


def is_usually_random(name: str) -> bool:
    return letter_of(name) in (*"XYZUVW", *_NOISE) or name.startswith(r"\hat")


def guess_random(
    trees: Sequence[Node], declared: Iterable[str] = (), constant: Iterable[str] = ()
) -> frozenset[str]:
    """The declared random symbols, and those that E, Var and Cov are evidently taken over."""
    random, fixed = set(declared), set(constant)
    moments = [node for tree in trees for node in tree.walk() if node.kind in MOMENTS]
    if not moments:
        return frozenset(random)
    outside = set[str]().union(*map(_names_outside, trees))
    bodies = [body for node in moments for body in (*node.args[:-1], *node.args[-1].args)]
    fixed |= indices_in(*bodies) | {
        name
        for body in bodies
        for node in body.walk()
        if node.kind in BINDERS
        for name in node.args[1].names
    }
    for body in bodies:
        lone = body.args[0] if body.kind == "pow" else body
        for symbol in symbols(body):
            name = symbol.text
            usual = is_usually_random(name)
            pulled_out = name in outside and not usual
            if (
                name not in fixed
                and not pulled_out
                and (usual or is_capital(name) or symbol == lone)
            ):
                random.add(name)
    for body in bodies:
        if not body.names & random:
            random |= body.names - fixed - outside
    return frozenset(random)


def _names_outside(node: Node) -> set[str]:
    if node.kind in MOMENTS:
        return set()
    if node.kind in ("sym", "idx"):
        return {node.text}
    return set().union(*map(_names_outside, node.args))
