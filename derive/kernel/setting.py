"""A claim made ready for judging: definitions unfolded, shapes explicit, and facts sorted."""

from functools import cached_property

from derive.meaning.context import SCALAR, Context
from derive.meaning.definitions import expansion_for, with_dependence
from derive.meaning.names import entry_template, link
from derive.meaning.shapes import ShapeError, Shapes, involves_matrices
from derive.notation.tree import ZERO, Node, indices_in, links, rational, rel, unique

MIRRORED = {
    "<": ">", ">": "<", r"\le": r"\ge", r"\ge": r"\le", r"\prec": r"\succ", r"\preceq": r"\succeq",
}  # fmt: skip
ORDER = ("<", ">", r"\le", r"\ge")
DEFINITE = (r"\succ", r"\succeq", r"\prec", r"\preceq")
_PIECES = frozenset({"abs", "sqrt", "max", "min", "floor", "ceil", "arcsin", "arccos", "arctan"})


def is_symmetry(fact: Node) -> bool:
    """Whether a fact says that a matrix equals its own transpose."""
    return fact.text == "=" and any(
        side.kind == "transpose" and side.args[0] == other and bool(other.text)
        for side, other in (fact.args, fact.args[::-1])
    )


class Setting:
    def __init__(self, claim: Node, context: Context, effort: float = 1) -> None:
        self.context, self.effort = context, effort
        self.evaluated = 0  # The work spent on all its instances.
        written = [claim, *context.facts]
        self._expansion = expansion_for(context)
        claim, *facts = link([self._expansion.whole(tree) for tree in written])
        facts = [part for fact in facts for part in (links(fact) if fact.kind == "rel" else [fact])]
        claim, *facts = with_dependence([claim, *_relevant(claim, facts)])
        self.shapes = Shapes(context.shapes, context.sizes)
        self.has_matrices = involves_matrices([claim, *facts], context.shapes)
        if self.has_matrices:
            claim = self.shapes.explicit(claim)[0]
            facts = list(filter(None, map(self._explicit_fact, facts)))
            self.shapes.align_ones()
        self.claim = claim
        self.random = context.random
        for pair in self.entries.items() if self.random and self.has_matrices else ():
            # A vector is random just when its entries are.
            self.random |= frozenset(pair) if not self.random.isdisjoint(pair) else frozenset()
        self._sort(facts)
        self._find_integers([claim, *facts])

    def prepared(self, claim: Node) -> Node:
        """Another claim about the same symbols, made ready in the same way."""
        claim = link([self._expansion.whole(claim), self.claim])[0]
        return self.shapes.copy().explicit(claim)[0] if self.has_matrices else claim

    def _explicit_fact(self, fact: Node) -> Node | None:
        """None for a fact whose shapes do not fit the claim's: it uses the letters another way."""
        if fact.text in (r"\perp", r"\sim", r"\in"):
            return fact
        trial = self.shapes.copy()
        try:
            trial.explicit(fact)
        except ShapeError:
            return None
        return self.shapes.explicit(fact)[0]

    def _sort(self, facts: list[Node]) -> None:
        self.equations: list[Node] = []
        self.inequalities: list[Node] = []
        self.definite: list[Node] = []
        self.choices: list[Node] = []
        self.symmetric: set[str] = set()
        self.independent: set[frozenset[str]] = set()
        self.identical: set[str] = set()
        self.integers: set[str] = set()
        for fact in facts:
            left, right = fact.args[0], fact.args[-1]
            if fact.kind == "or":
                self.choices.append(fact)
            elif fact.text == r"\perp":
                self.independent.add(frozenset((left.text, right.text)))
            elif fact.text == r"\sim":
                self.identical.add(left.text)
            elif fact.text == r"\in":
                self.integers.add(left.text)
            elif fact.text in DEFINITE:
                self.definite.append(fact)
                if left.kind in ("sym", "idx"):
                    self.symmetric.add(left.text)
                    self.shapes.make_square(left.text)
            elif fact.text != "=":
                self.inequalities.append(fact)
            elif is_symmetry(fact):
                self.symmetric.add(left.text or right.text)
            else:
                self.equations.append(fact)

    def _find_integers(self, trees: list[Node]) -> None:
        """Counts are the limits of sums and the sizes of matrices. Naturals have factorials."""
        self.counts: set[str] = set()
        self.indices: set[str] = set()
        self.naturals: set[str] = set()
        self.ranges: dict[str, Node] = {}
        self.kinds: set[str] = set()
        self.least_count = 1
        for tree in trees:
            for node in tree.walk():
                kind = node.kind
                self.kinds.add(node.text if kind == "fn" else kind)
                if kind == "idx":
                    for index in node.args:
                        self.indices |= index.names
                        if index.kind == "num":
                            self.least_count = max(self.least_count, min(int(float(index.text)), 4))
                elif kind in ("sum", "prod") and node.args[1].kind == "list":
                    self.ranges.setdefault(node.args[0].text, node.args[1])
                    self.counts |= node.args[1].args[1].names
                    self.indices |= node.args[1].args[0].names
                elif kind == "fn" and node.text in ("factorial", "binom"):
                    self.naturals |= node.names
        names = frozenset[str]().union(*(tree.names for tree in trees))
        dimensions = {
            d for shape in self.shapes.assigned.values() for d in self.shapes.settled(shape)
        }
        if self.has_matrices:
            sized = (
                node for tree in trees for node in tree.walk() if node.kind in ("identity", "ones")
            )
            dimensions.update(self.shapes.dimension(node.text) for node in sized)
        self.counts |= {d for d in dimensions if not d.isdigit()}
        for letter, over in self.context.ranges.items():
            if over.kind == "list":
                self.counts |= over.args[1].names & names
                if letter in self.indices and letter not in self.ranges and not over.has("const"):
                    self.ranges[letter] = over
                    self.counts |= over.args[1].names
        self.counts -= set(self.ranges)
        self.indices = (self.indices | set(self.ranges)) - self.counts
        self.integers |= self.counts | self.indices | self.naturals

    @property
    def has_pieces(self) -> bool:
        return not _PIECES.isdisjoint(self.kinds)

    @property
    def is_smooth(self) -> bool:
        """Where no sign or fact plays a part, one random point separates two different formulas."""
        return self.claim.text == "=" and not (self.equations or self.has_pieces)

    @cached_property
    def entries(self) -> dict[str, str]:
        """For each vector or matrix, the family that its entries belong to."""
        found = {}
        for name in self.shapes.assigned:
            template = entry_template(name, 1 if "1" in self.shapes.of_name(name) else 2)
            found[name] = template if self.shapes.of_name(template) == SCALAR else name
        return found

    def running_indices(self, fact: Node) -> list[str]:
        """The indices for every value of which a fact holds."""
        inside = {name for node in fact.walk() if node.kind == "idx" for name in node.names}
        return sorted(fact.names & self.indices & inside)

    def is_integer(self, node: Node) -> bool:
        if node.kind == "num":
            return "." not in node.text
        if node.kind in ("sym", "idx"):
            return node.text in self.integers or any(
                choice.args[0].args[0].text == node.text
                and all(part.args[1].text.isdigit() for part in choice.args)
                for choice in self.choices
            )
        parts = node.args[2:] if node.kind == "sum" else node.args
        return node.kind in ("add", "neg", "mul", "sum") and all(map(self.is_integer, parts))

    @cached_property
    def domain(self) -> list[Node]:
        """What must hold for the claim and its equations to be defined, inner parts first."""
        found = [
            condition
            for tree in (self.claim, *self.equations)
            for node in list(tree.walk())[::-1]
            if node.kind in ("div", "pow", "fn", "inverse")
            for condition in self._needs(node)
        ]
        return unique(found)

    def _needs(self, node: Node) -> list[Node]:
        first = node.args[0]
        if node.kind == "inverse":
            return [rel(Node("det", (first,)), r"\ne", ZERO)]
        if node.kind == "div":
            return self._nonzero(node.args[1])
        if node.kind == "pow":
            exponent = rational(node.args[1])
            if exponent is None:
                whole = self.is_integer(node.args[1])
                return [] if whole or not first.names else [rel(first, ">", ZERO)]
            if exponent.denominator == 1:
                return self._nonzero(first) if exponent < 0 else []
            sign = ">" if exponent < 0 else r"\ge"
        elif node.text in ("log", "sqrt"):
            sign = ">" if node.text == "log" else r"\ge"
        else:
            return []
        return [rel(first, sign, ZERO)] if first.names or first.has("call") else []

    def _nonzero(self, node: Node) -> list[Node]:
        # An inner product may be zero although neither of its vectors is.
        is_inner = node.kind == "mul" and self._is_array(node.args[-1])
        if node.kind in ("mul", "neg") and not is_inner:
            return [condition for factor in node.args for condition in self._nonzero(factor)]
        if node.kind in ("div", "pow") or (node.kind == "fn" and node.text in ("sqrt", "abs")):
            return self._nonzero(node.args[0])
        return [rel(node, r"\ne", ZERO)] if node.names else []

    def _is_array(self, node: Node) -> bool:
        return self.has_matrices and self.shapes.copy().explicit(node)[1] != SCALAR


def _relevant(claim: Node, facts: list[Node]) -> list[Node]:
    """The facts that are linked to the claim by shared symbols."""
    if not facts:
        return facts
    names, reached = set(claim.names), set[int]()
    names.update(node.text for node in claim.walk() if node.kind == "call")
    subjects = [_subjects(fact) for fact in facts]
    while found := [k for k, own in enumerate(subjects) if k not in reached and own & names]:
        reached.update(found)
        names.update(*(subjects[k] for k in found))
    return [facts[k] for k in sorted(reached)]


def _subjects(fact: Node) -> set[str]:
    calls = (node.text for node in fact.walk() if node.kind == "call")
    return {*fact.names - indices_in(fact), *calls}
