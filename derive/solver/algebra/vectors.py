"""A quadratic function of a vector, as a constant, a linear part and a quadratic form."""

from dataclasses import dataclass, field
from fractions import Fraction

from derive.meaning.context import SCALAR
from derive.meaning.names import IDENTITY
from derive.meaning.shapes import shape_of
from derive.notation.tree import ONE, Node, add, equal, factors, mul, neg, power, sym, transpose
from derive.solver.algebra.linearity import applied, body_of
from derive.solver.algebra.terms import UNIT, Algebra, Factor, Term, always, single
from derive.solver.board import Board
from derive.solver.stuck import Stuck


def without_norms(node: Node) -> Node:
    node = node.map(without_norms)
    if node.kind == "pow" and node.args[0].text == "norm" and node.args[1].text == "2":
        vector = node.args[0].args[0]
        return mul(transpose(vector), vector)
    if node.kind == "mul" and any(arg.kind == "mul" for arg in node.args):
        return mul(
            *(part for arg in node.args for part in (arg.args if arg.kind == "mul" else (arg,)))
        )
    return node


def turned(board: Board, node: Node) -> Node:
    """The transpose, taken down to single letters."""
    algebra = board.algebra
    if not algebra.is_matrix(node) or IDENTITY.fullmatch(node.text):
        return node
    if node.kind == "transpose":
        return node.args[0]
    if node.kind in ("add", "neg"):
        return node.map(lambda arg: turned(board, arg))
    if node.kind == "mul":
        word = [turned(board, arg) for arg in node.args if algebra.is_matrix(arg)]
        return mul(*(arg for arg in node.args if not algebra.is_matrix(arg)), *word[::-1])
    if is_symmetric(board, node):
        return node
    if node.kind == "pow":
        return power(turned(board, node.args[0]), node.args[1])
    return transpose(node)


def is_symmetric(board: Board, node: Node) -> bool:
    is_square = len(set(shape_of(node, board.context.shapes))) == 1
    return is_square and board.proves(equal(transpose(node), node))


def with_transposes_down(board: Board, node: Node) -> Node:
    node = node.map(lambda arg: with_transposes_down(board, arg))
    inner = node.args[0] if node.kind == "transpose" else node
    is_compound = inner.kind in ("add", "mul", "neg", "transpose", "pow")
    return turned(board, inner) if inner is not node and is_compound else node


def expanded(board: Board, node: Node) -> Node:
    return board.algebra.build(board.algebra.terms(with_transposes_down(board, node), always))


def identity_of(size: str) -> Node:
    return sym(f"I_{{{size}}}" if size.isalnum() else "I")


def cancelled(board: Board, node: Node) -> Node:
    """A product without the first inverse that stands beside its own matrix."""
    parts = factors(node)
    for k, part in enumerate(parts):
        if part.kind != "pow" or part.args[1] != neg(ONE) or not board.algebra.is_matrix(part):
            continue
        word = factors(part.args[0])
        for start, end in ((k, k + 1 + len(word)), (k - len(word), k + 1)):
            if start >= 0 and (*parts[start:k], *parts[k + 1 : end]) == word:
                rest = [*parts[:start], *parts[end:]]
                identity = identity_of(shape_of(part, board.context.shapes)[0])
                return mul(*rest, *[identity] * (not any(map(board.algebra.is_matrix, rest))))
    return node


@dataclass
class Form:
    """constant + x' linear + x' quadratic x"""

    constant: list[Term] = field(default_factory=list)
    linear: list[Term] = field(default_factory=list)
    quadratic: list[Term] = field(default_factory=list)


class Vectors:
    def __init__(self, board: Board, unknown: Node) -> None:
        self.board, self.unknown = board, unknown
        self.identity = identity_of(board.context.shapes[unknown.text][0])

    @property
    def algebra(self) -> Algebra:
        return self.board.algebra

    def doubled(self, quadratic: list[Term]) -> list[Term]:
        """The Hessian of a quadratic form: its matrix plus the transpose of that."""
        algebra = self.algebra
        if not quadratic or is_symmetric(self.board, algebra.build(quadratic)):
            return [term.times(2) for term in quadratic]
        mirrored = algebra.terms(turned(self.board, algebra.build(quadratic)))
        return algebra.collect([*quadratic, *mirrored])

    def form(self, node: Node) -> Form:
        algebra, form = self.algebra, Form()
        node = with_transposes_down(self.board, node)
        for term in algebra.terms(node, lambda bracket, _: self.unknown.text in bracket.names):
            operators, rest = term.part(
                lambda b: b.kind in ("sum", "expect") and self.unknown.text in b.names
            )
            if not operators.factors:
                self._add(form, term)
                continue
            operator = operators.factors[0][0]
            inner = self.form(body_of(operator))
            for mine, theirs in (
                (form.constant, inner.constant),
                (form.linear, inner.linear),
                (form.quadratic, inner.quadratic),
            ):
                mine += algebra.multiply([rest], applied(algebra, operator, theirs))
        return Form(*map(algebra.collect, (form.constant, form.linear, form.quadratic)))

    def _runs(self, word: tuple[Factor, ...]) -> list[list[Node]]:
        """The word, cut into products that are each a number."""
        runs: list[list[Node]] = [[]]
        for base, _ in word:
            runs[-1].append(base)
            if shape_of(mul(*runs[-1]), self.board.context.shapes) == SCALAR:
                runs.append([])
        return [run for run in runs if run]

    def _add(self, form: Form, term: Term) -> None:
        word, scalars = term.part(self.algebra.is_matrix)
        unknown, row = self.unknown, transpose(self.unknown)
        runs = self._runs(word.factors)
        ours = [run for run in runs if unknown.text in mul(*run).names]
        if not ours:
            if unknown.text in self.algebra.built(scalars).names:
                raise Stuck("the objective is not quadratic in {}", unknown)
            form.constant.append(term)
            return
        if len(ours) < len(runs):
            raise Stuck("we do not handle products of several inner products with {}", unknown)
        ours = [
            run if run[0] == row else [turned(self.board, factor) for factor in reversed(run)]
            for run in ours
        ]
        letters = ours[0][1:] + (
            [turned(self.board, f) for f in reversed(ours[1])] if ours[1:] else []
        )
        is_quadratic = letters[-1:] == [unknown]
        middle = (letters[:-1] or [self.identity]) if is_quadratic else letters
        if len(ours) > 2 or ours[0][0] != row or unknown.text in mul(*middle).names:
            raise Stuck("the objective is not quadratic in {}", unknown)
        part = Term(
            scalars.coefficient, (*scalars.factors, *((letter, Fraction(1)) for letter in middle))
        )
        (form.quadratic if is_quadratic else form.linear).append(part)

    def grouped(self, terms: list[Term]) -> Term:
        """Several matrices or vectors as one, with their common factor in front."""
        algebra = self.algebra
        if len(terms) < 2:
            return terms[0] if terms else Term(Fraction(0))
        common = algebra.common_factor(terms, lambda base: self.board.sign(base) == ">")
        common = common.times(-1) if all(term.coefficient < 0 for term in terms) else common
        return algebra.multiply(
            [common], [algebra.as_factor(algebra.leading_plus(algebra.divided(terms, common)))]
        )[0]

    def between(self, left: Node | None, terms: list[Term], right: Node | None) -> list[Term]:
        ends = [[single(end) if end else UNIT] for end in (left, right)]
        return self.algebra.multiply(ends[0], [self.grouped(terms)], ends[1]) if terms else []

    def built(self, form: Form) -> Node:
        row = transpose(self.unknown)
        return self.algebra.build(
            [
                *form.constant,
                *self.between(row, form.linear, None),
                *self.between(row, form.quadratic, self.unknown),
            ]
        )

    def expanded(self, node: Node) -> Node:
        return expanded(self.board, node)

    def as_squares(self, terms: list[Term], vector: Node) -> Node | None:
        """v' M v, with each B' B of M written as a squared norm."""
        parts = []
        for term in terms:
            word, scalars = term.part(self.algebra.is_matrix)
            letters = [base for base, _ in word.factors if not IDENTITY.fullmatch(base.text)]
            half = len(letters) // 2
            if [turned(self.board, letter) for letter in letters[:half]] != letters[::-1][
                :half
            ] or any(letter.kind in ("sum", "expect") for letter in letters):
                return None
            image = mul(*letters[len(letters) - half :], vector)
            square = (
                mul(transpose(image), letters[half], image)
                if len(letters) % 2
                else power(Node("fn", (image,), "norm"), 2)
            )
            built = self.algebra.built(scalars)
            parts.append(
                square
                if not scalars.factors and scalars.coefficient == 1
                else mul(built, *(square.args if square.kind == "mul" else [square]))
            )
        return add(*parts)
