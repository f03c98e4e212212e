"""Prove one claim in one setting, or fail to. Failing refutes nothing."""

from collections.abc import Iterator
from functools import cached_property, reduce
from itertools import permutations

from derive.kernel.normal import grids, signs
from derive.kernel.normal.elimination import Eliminator
from derive.kernel.normal.poly import Algebra, Poly, product
from derive.kernel.normal.powers import is_zero
from derive.kernel.normal.signs import ALLOWED, ANY, NEGATIVE, NIL, POSITIVE, Signs
from derive.kernel.normal.translate import Translator
from derive.kernel.normal.words import transpose
from derive.kernel.setting import DEFINITE, Setting
from derive.kernel.verdict import Unsupported
from derive.notation.tree import ONE, ZERO, Node, rational, rel, sub, substitute, sym, unique

_AS_ORDER = {r"\succ": ">", r"\succeq": r"\ge", r"\prec": "<", r"\preceq": r"\le"}


class Prover:
    def __init__(self, setting: Setting, within_domain: bool = True) -> None:
        self.setting = setting
        self.within_domain = within_domain
        self.algebra = Algebra(setting, self._side_of)
        self.translator = Translator(self.algebra)
        self._signs: Signs | None = None

    def close(self) -> None:
        self.algebra.close()

    @property
    def signs(self) -> Signs:
        """Made on first use, since most identities need no sign."""
        if self._signs is None:
            self._signs = known = Signs()
            setting, translator = self.setting, Translator(self.algebra)
            for fact in setting.definite:
                for form in map(translator.form, self._instances(sub(*fact.args))):
                    if isinstance(form, Poly):
                        known.definite[form] = ALLOWED[_AS_ORDER[fact.text]]
            bounds = [bound for choice in setting.choices for bound in _bounds(choice)]
            for fact in [
                *setting.inequalities,
                *bounds,
                *(setting.domain if self.within_domain else ()),
            ]:
                for instance in self._instances(fact):
                    try:
                        for difference in translator.differences(instance):
                            known.assume(difference, ALLOWED[fact.text])
                    except Unsupported:
                        continue
        return self._signs

    def _side_of(self, poly: Poly) -> int:
        sign = self.signs.of(poly)
        return 0 if sign & POSITIVE and sign & NEGATIVE else -1 if sign & NEGATIVE else 1

    def _instances(self, fact: Node) -> list[Node]:
        """A fact about `x_i`, restated for each index that the claim uses and each bound one."""
        running = [sym(name) for name in self.setting.running_indices(fact)]
        if not running:
            return [fact]
        choices = permutations(
            self._indices if len(running) == 1 else self._indices[:4], len(running)
        )
        return unique(
            [fact, *(substitute(fact, dict(zip(running, c, strict=True))) for c in choices)]
        )

    @cached_property
    def _indices(self) -> list[Node]:
        claim = self.setting.claim
        used = [arg for node in claim.walk() if node.kind == "idx" for arg in node.args]
        depth = 1 + (len(self.setting.ranges) > 1)
        return unique(
            [
                *(sym(f"#{k + 1}") for k in range(depth)),
                *used,
                *[ONE] * bool(self.setting.identical),
            ]
        )[:8]

    def _equations(self) -> list[Poly]:
        found = []
        for fact in [*self.setting.equations, *self.setting.choices]:
            for instance in self._instances(fact):
                try:
                    found += self._zeros(instance)
                except Unsupported:
                    continue
        return list(dict.fromkeys(found))

    def _zeros(self, statement: Node) -> list[Poly]:
        """Polynomials that are all zero just when the statement holds."""
        if statement.kind == "rel" and statement.text == "=":
            return self.translator.differences(statement)
        if statement.kind not in ("or", "and"):
            raise Unsupported("a statement that is not an equation")
        parts = [self._zeros(part) for part in statement.args]
        if statement.kind == "and":
            return [zero for part in parts for zero in part]
        if any(len(part) > 1 or part[0].has_words for part in parts):
            raise Unsupported("alternatives between matrix equations")
        return [product(part[0] for part in parts)]

    def proves(self, claim: Node) -> bool:
        if claim.kind == "and":
            return all(map(self.proves, claim.args))
        if claim.kind == "or" and any(part.text != "=" for part in claim.args):
            return any(map(self.proves, claim.args))
        if claim.kind == "or" or claim.text == "=":
            goals = self._zeros(claim)
            if all(map(is_zero, goals)):
                return True
            return any(all(map(is_zero, reduced)) for reduced in self._reductions(goals))
        difference = claim.args[0] if claim.args[1] == ZERO else sub(*claim.args)
        if claim.text in DEFINITE:
            return not self._definiteness(difference) & ~ALLOWED[_AS_ORDER[claim.text]]
        if claim.text not in ALLOWED:
            raise Unsupported(f"the relation {claim.text}")
        forbidden = ~ALLOWED[claim.text]
        if not self.sign(difference) & forbidden:
            return True
        goals = [self.translator.poly(difference)]
        return any(not self.signs.of(goal) & forbidden for (goal,) in self._reductions(goals))

    def is_evident(self, condition: Node) -> bool:
        """Whether the inequalities alone give a condition on the sign of one expression."""
        return not self.sign(condition.args[0]) & ~ALLOWED[condition.text]

    def _reductions(self, goals: list[Poly]) -> Iterator[list[Poly]]:
        equations = self._equations()
        return (
            Eliminator(self.algebra, self.signs).reductions(goals, equations)
            if equations
            else iter(())
        )

    def sign(self, node: Node) -> int:
        """From the way that it is written, which shows squares, and then from its normal form."""
        sign = self._written_sign(node)
        if signs.is_strict(sign):
            return sign
        form = self.translator.form(node)
        if not isinstance(form, Poly):
            return ANY
        sign &= self.signs.at_a_glance(form)
        return (
            sign & self.signs.of(form)
            if sign & POSITIVE and sign & NEGATIVE or sign & NIL and len(form.terms) < 6
            else sign
        )

    def _written_sign(self, node: Node) -> int:
        kind = node.kind
        if kind == "num":
            return signs.of_number(rational(node) or 0)
        if kind == "neg":
            return signs.negated(self.sign(node.args[0]))
        if kind == "add":
            return signs.added(map(self.sign, node.args))
        if kind == "mul":
            if node.args[0].kind == "transpose" and node.args[0].args[0] == node.args[-1]:
                middle = [self._definiteness(matrix) for matrix in node.args[1:-1]]
                return ANY if middle[1:] else (middle[0] if middle else POSITIVE) | NIL
            return reduce(signs.multiplied, map(self.sign, node.args))
        if kind == "div":
            return signs.multiplied(
                self.sign(node.args[0]), signs.raised(self.sign(node.args[1]), -1)
            )
        if kind == "pow":
            base, exponent = self.sign(node.args[0]), rational(node.args[1])
            if exponent is not None:
                return signs.raised(base, exponent)
            return ANY if base & NEGATIVE else base | POSITIVE
        if kind == "fn" and node.text in ("sqrt", "abs"):
            return signs.raised(self.sign(node.args[0]), 2)
        if kind in ("sum", "prod") and node.args[1].kind == "list":
            body = self.sign(node.args[2])
            if kind == "prod":
                return ANY if body & NEGATIVE else body | POSITIVE
            return signs.added((body, body)) | (0 if node.args[1].args[0] == ONE else NIL)
        if kind == "expect":
            return signs.added([self.sign(node.args[0])] * 2)
        return POSITIVE | NIL if kind == "var" else ANY

    def _definiteness(self, node: Node) -> int:
        form = self.translator.form(node)
        if isinstance(form, Poly):
            return self.signs.of_matrix(form) if transpose(form) == form else ANY
        if form != grids.transpose(form):
            return ANY
        minors = [grids.determinant([row[:k] for row in form[:k]]) for k in range(1, len(form) + 1)]
        found = [self.signs.of(minor) for minor in minors]
        if all(sign == POSITIVE for sign in found):
            return POSITIVE
        return (
            NEGATIVE if all(s == (NEGATIVE, POSITIVE)[k % 2] for k, s in enumerate(found)) else ANY
        )


def _bounds(choice: Node) -> list[Node]:
    """A symbol that is one of some numbers lies between the least and the greatest."""
    subjects = {part.args[0] for part in choice.args}
    if len(subjects) > 1 or any(p.text != "=" or rational(p.args[1]) is None for p in choice.args):
        return []
    values = sorted((part.args[1] for part in choice.args), key=lambda value: rational(value) or 0)
    subject = subjects.pop()
    return [rel(subject, r"\ge", values[0]), rel(subject, r"\le", values[-1])]
