"""A failing step under one set of substitutions: could something unseen still make it true?"""

import re
from collections import Counter
from functools import cached_property

from derive.checker.assumptions import symmetries
from derive.checker.confirm import EFFORT, Inquiry
from derive.checker.conventions import is_probability
from derive.checker.doubts import averages_under_their_parameter
from derive.checker.goal import Licence
from derive.checker.imaginary import imaginary_units
from derive.checker.marks import marks_of, names_in
from derive.checker.memory import CUSTOM, Attempt, Rule
from derive.kernel.judge import judge
from derive.kernel.probe import Probe
from derive.kernel.setting import ORDER
from derive.kernel.verdict import Verdict
from derive.meaning.context import Context
from derive.meaning.guess import SIZES, is_usually_random
from derive.meaning.names import is_capital, is_word, letter_of, undecorated, without_index
from derive.notation.tree import MOMENTS, Node, factors, summands, symbols

_OF_A_VARIABLE = re.compile(r"(?:[sSr]|\\(?:sigma|mu|rho|Sigma))_\{[xyXYzZ,]+\}")
_KRONECKER = r"\delta_{#,#}"
_SELECTORS = (_KRONECKER, "e_{#}")
_OPAQUE = ("[", "#", "{", r"\text", r"\begin", r"\left", r"\|", r"\dots", r"\big", "all ")


class Suspect:
    def __init__(self, inquiry: Inquiry, attempt: Attempt, licence: Licence) -> None:
        self.inquiry, self.attempt, self.licence = inquiry, attempt, licence
        self.goal, self.scope = inquiry.goal, inquiry.scope
        self._given = inquiry.context_of(attempt)
        self.sides = inquiry.unfolded(attempt)
        self.marks = Attempt(attempt.rules, marks_of(self.sides[0]), marks_of(self.sides[1]))
        self.nodes = [node for side in self.sides for node in side.walk()]
        self.is_by_custom = any(rule.known is CUSTOM for rule in attempt.rules)

    @cached_property
    def context(self) -> Context:
        """With the symmetry that the text grants, since a slip hides among steps that need it."""
        offered = symmetries(self.goal.claim, self._given, self.scope) if self._given.shapes else []
        return self._given.assuming(*next((a.facts for a in offered if a.is_granted), ()))

    @cached_property
    def probe(self) -> Probe:
        if self.context is self._given:
            return self.inquiry.probe_of(self.attempt)
        return Probe(self.goal.claim, self.context, EFFORT)

    @cached_property
    def verdict(self) -> Verdict:
        if self.context is self._given:
            return self.inquiry.verdict_of(self.attempt)
        return judge(self.goal.claim, self.context, EFFORT)

    @cached_property
    def _squares(self) -> set[str]:
        """Letters whose square is defined, so that another power of one is no new name."""
        heads = (definition.head for definition in self.context.definitions)
        return {head.args[0].text for head in heads if head.kind == "pow"}

    @cached_property
    def new(self) -> set[str]:
        """The names that the right side brings in from nowhere."""
        extra = names_in(self.marks.right - self.marks.left) - self.sides[0].names
        scalars = {n for n in extra if self.context.shapes.keys().isdisjoint((n, without_index(n)))}
        moments = (node for node in self.sides[1].walk() if node.kind in MOMENTS)
        conditions = {name for node in moments for name in node.args[-1].names}
        known = self._squares | (conditions & self.scope.context.random)
        return (self.marks.new_on_right | scalars) - known

    @cached_property
    def stray(self) -> Node | None:
        """A symbol that one side alone has, once, and that is new or in the wrong case."""
        goal, marks = self.goal, self.marks
        derivatives = (node.args for node in goal.claim.find("deriv"))
        twins = {x.text.swapcase() for body, x in derivatives if not x.names & body.names}
        lone = marks.unmatched if self.licence.edits_left else marks.new_on_right
        fresh = {n for n in lone if n in twins or not (n in self.scope.seen or is_word(n))}
        fresh = fresh & marks.new_on_right or fresh
        uses = [node for node in goal.claim.walk() if node.text in fresh]
        if len(fresh) != 1 or len(uses) != 1 or uses[0] == goal.right:
            return None
        is_plain = uses[0].kind in ("sym", "idx") and undecorated(uses[0].text) == uses[0].text
        return uses[0] if is_plain and uses[0] in symbols(goal.left, goal.right) else None

    def meant_by(self, stray: Node) -> list[Node]:
        if stray.text in self.marks.right:
            return [symbol for symbol in symbols(self.sides[0])[:10] if symbol.kind == stray.kind]
        variables = [node.args[1] for node in self.goal.left.find("deriv")]
        missing = [s for s in symbols(self.sides[1]) if s.text in self.marks.new_on_right]
        return missing + variables[:1]

    @cached_property
    def is_unsized(self) -> bool:
        """Whether a count in the formula may be the size of a matrix, which we then have wrong."""
        claim, shapes = self.goal.claim, self.context.shapes
        matrices = [shapes[name] for name in claim.names if "1" not in shapes.get(name, "1")]
        return (
            bool(claim.names & SIZES)
            and any(size[0] == "?" for shape in matrices for size in shape)
            and any(node.kind in ("det", "trace") or node.text == "abs" for node in self.nodes)
        )

    @property
    def is_understood(self) -> bool:
        """Whether our reading of the step is complete enough for its failure to mean anything."""
        goal, rules, stray = self.goal, self.attempt.rules, self.stray
        unexplained = self.new - {stray.text} if stray else self.new
        if stray and stray.text in self.marks.left and len(unexplained) == 1:
            unexplained = unexplained - {symbol.text for symbol in self.meant_by(stray)}
        if (
            unexplained
            or self._takes_moment_as_function
            or not all(map(self._is_dependable, rules))
        ):
            return False
        if any(map(self._is_misread, self.nodes)) or self._may_be_a_special_case:
            return False
        if imaginary_units(self.sides, self.scope):
            return False
        if _sums_implicitly(goal.left, goal.right) or _sums_implicitly(goal.right, goal.left):
            return False
        if goal.premise:
            return all(self.sides[0].contains(n) for n in self.sides[1].walk() if n.kind == "call")
        return goal.sign not in ORDER or not any(map(self._is_opaque, self._names))

    @property
    def _takes_moment_as_function(self) -> bool:
        """Var(p) = p(1 − p) gives the variance as a function of p."""
        left, right = self.goal.left, self.goal.right
        argument = left.args[0].text if left.kind in MOMENTS and not right.has(*MOMENTS) else ""
        declared = self.scope.constants | self.scope.context.random
        return argument in right.names - declared and not is_usually_random(argument)

    @property
    def _may_be_a_special_case(self) -> bool:
        """As in "with equal variances": a symbol vanishes, after a reason that we cannot use."""
        if not self.licence.is_special_case or self.goal.left.has("deriv", "int", "at", "limit"):
            return False
        pairs = (self.sides, (self.goal.left, self.goal.right))
        gone = (s for before, after in pairs for s in _quantities(before) - _quantities(after))
        counts = {name for node in self.nodes if node.kind == "sum" for name in node.args[1].names}
        return any(symbol.text in self._names - counts for symbol in gone)

    def _is_dependable(self, rule: Rule) -> bool:
        if rule.known in self.scope.withdrawn:
            return False
        if rule.is_partial or (rule.known.is_conditional and self.goal.claim.has("int")):
            return False
        # In p(y | σ²) and p(y | τ), the letter chooses the function.
        head = rule.definition.head
        uses = [node for node in self.goal.claim.walk() if node.text == head.text]
        has_values = any(node.has("idx", "num", "add") for node in uses)
        if head.kind == "call" and len(set(uses)) > 1:
            pieces = sum(known.sides[0] == head for known in self.scope.memory.knowns)
            if rule.known.is_conditional or pieces > 1:
                return False  # Its values may lie in different pieces.
        return not is_probability(head) or not uses or head in uses or has_values

    def _is_misread(self, node: Node) -> bool:
        """An operation with nothing to act on shows that we have missed a dependence."""
        if node.text == _KRONECKER:
            return True
        if node.kind == "limit":
            return not node.args[0].names & node.args[2].names
        if node.kind == "const":
            is_angle = any(other.text in ("sin", "cos") for other in self.nodes)
            is_mentioned = node.text == r"\pi" and node.text in self.scope.mentioned
            return is_mentioned and not (self._names or is_angle)
        if node.kind in MOMENTS:
            return bool(self.attempt.rules) and not node.names & self.context.random
        if node.kind == "deriv" and node.args[1].kind == "idx" and _sums_implicitly(*node.args):
            return True
        if node.kind == "deriv" and averages_under_their_parameter(node):
            return True
        if node.kind == "deriv":
            body, variable = (part.names for part in node.args)
            if not self.attempt.rules:
                return not body & variable and any(undecorated(name) != name for name in body)
            is_idle = not body & variable
            return is_idle or any(self.scope.varies(name, node) for name in body - variable)
        return False

    @property
    def _names(self) -> set[str]:
        return names_in(self.marks.left | self.marks.right)

    @cached_property
    def is_closed(self) -> bool:
        """Whether the step speaks only of quantities about which nothing more can be known."""
        goal, scope, rules = self.goal, self.scope, self.attempt.rules
        is_stale = any(rule.known.section != scope.section for rule in rules)
        if (
            self.new
            or self.marks.new_on_right & self._squares
            or self.is_by_custom
            or self.is_unsized
            or self.licence.is_loose
            or goal.is_up_to_a_constant
            or (is_stale and not goal.left.has("deriv"))
            or (scope.hints & {"distributed", "independent"} and goal.claim.has(*MOMENTS))
            or self._draws_on_a_distribution
            or any(map(_is_block_matrix, self.nodes))
        ):
            return False
        if goal.premise:
            return not rules and not any(
                self._is_opaque(name) or name in scope.obscure or name.startswith(r"\bar")
                for name in self._names
            )
        ours, theirs = (names_in(marks_of(part)) for part in _differing(*self.sides))
        if self.licence.is_odd_one_out:
            return not any(map(self._is_opaque, ours ^ theirs))
        return not self._may_use_a_value(ours, theirs) and not any(
            map(self._is_tied, ours | theirs)
        )

    @property
    def _draws_on_a_distribution(self) -> bool:
        """Moments that turn into plain numbers use a law, which may be given in words."""
        moments = self.sides[0].find(*MOMENTS)
        random = {name for node in moments for name in node.names} & self.context.random
        gone = random - self.sides[1].names
        is_conditional = any(moment.args[-1].args for moment in moments)
        return bool(gone) and (gone == random or is_conditional) and not self.goal.premise

    def _may_use_a_value(self, ours: set[str], theirs: set[str]) -> bool:
        """Names that vanish may have been given values in words that we do not know."""
        unmatched = self.marks.unmatched
        vanished = set() if self.inquiry.loses_names else unmatched | (ours ^ theirs)
        return bool(vanished) and bool(
            self.attempt.rules
            or (ours - theirs and theirs - ours)
            or unmatched & self.context.shapes.keys()
            or any(letter_of(name) in self.scope.mentioned for name in vanished)
        )

    @cached_property
    def _constrained(self) -> set[str]:
        return self.scope.memory.constrained(self.attempt.rules, self.inquiry.without)

    def _is_tied(self, name: str) -> bool:
        is_obscure = not self.scope.obscure.isdisjoint((name, letter_of(name)))
        return (
            is_obscure or self._is_opaque(name) or _is_statistic(name) or name in self._constrained
        )

    def _is_opaque(self, name: str) -> bool:
        """Probabilities and named operations obey laws that the page need not state."""
        is_arbitrary = name.startswith(("f(", "g(", "h(")) and self.goal.left.has("deriv")
        return (name.endswith(")") or name.startswith(_OPAQUE)) and not is_arbitrary


def _is_statistic(name: str) -> bool:
    """Hats, words and names such as s_x stand for formulas that every reader knows."""
    is_decorated = undecorated(name) != name
    return (
        is_decorated or is_word(name) or name in _SELECTORS or bool(_OF_A_VARIABLE.fullmatch(name))
    )


def _quantities(side: Node) -> set[Node]:
    """Its symbols, less counts and those under a sum, whose index may be renamed."""
    return {s for s in symbols(side) if s.names <= side.names and s.text in marks_of(side)}


def _is_block_matrix(node: Node) -> bool:
    entries = (entry for row in node.args for entry in row.args) if node.kind == "matrix" else ()
    return any(e.kind == "sym" and is_capital(e.text) and e.text not in "NT" for e in entries)


def _sums_implicitly(side: Node, other: Node) -> bool:
    """Whether an index is repeated in a product on one side alone, as in Einstein's convention."""
    for product in (node for node in side.walk() if node.kind == "mul"):
        members = (factor for factor in product.args if factor.kind == "idx")
        indices = Counter(index.text for member in members for index in member.args)
        if any(count > 1 and name in side.names - other.names for name, count in indices.items()):
            return True
    return False


def _differing(left: Node, right: Node) -> list[Node]:
    """The two sides without what they plainly share."""
    for split in (summands, factors):
        shared = set(split(left)) & set(split(right))
        if shared and left != right:
            rests = ([part for part in split(side) if part not in shared] for side in (left, right))
            kind = left if split(left)[1:] else right
            return _differing(*(r[0] if len(r) == 1 else kind.with_args(r) for r in rests))
    return [left, right]
