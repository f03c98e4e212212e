"""Find the moves: apply the first rule that changes something, from both ends if both are known."""

from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

from derive import limits
from derive.errors import LimitError
from derive.notation.tree import Node, size
from derive.solver.board import Board
from derive.solver.identities.catalogue import LAST, RULES, TO_MEET
from derive.solver.identities.elementary import collect, use_facts
from derive.solver.identities.moments import is_of_mean
from derive.solver.identities.rule import Rule, rule
from derive.solver.identities.sums import of_constant
from derive.solver.stuck import Stuck

_LARGEST = 1500
_LONG = 8  # In a chain of more moves than this, collecting terms gets no line of its own.
LEMMA = "lemma"


class Move(NamedTuple):
    rule: str
    reason: str
    result: Node


class Search:
    def __init__(self, board: Board) -> None:
        self.board = board
        self.limit: Stuck | None = None  # Set when a rule could not be applied for its size.
        # The moves for each moment of a mean that is worked out on the side.
        self.lemmas: dict[Node, list[Move]] = {}

    def forwards(self, start: Node, rules: Sequence[Rule] = RULES) -> list[Move]:
        """Until no rule applies. A common denominator is taken only if it is shorter."""
        path = self._path(start, rules)
        if path and path[-1][0] is LAST:
            before = path[-2][1] if path[1:] else start
            path = path if size(path[-1][1]) < size(before) else path[:-1]
        return _merged([Move(own.name, own.forwards, result) for own, result in path])

    def between(self, left: Node, right: Node) -> tuple[list[Move], Node | None, list[Move]]:
        """The moves from the left and on to the right, and any form between that none reach."""
        rules = (*RULES, *TO_MEET)
        ahead, behind = self._path(left, rules), self._path(right, rules)
        lefts, rights = [left, *(n for _, n in ahead)], [right, *(n for _, n in behind)]
        places = {self.key(node): j for j, node in reversed(list(enumerate(rights)))}
        meetings = [
            (i, places[key]) for i, node in enumerate(lefts) if (key := self.key(node)) in places
        ]
        i, j = (
            min(meetings, key=sum)
            if meetings
            else min(
                product(range(len(lefts)), range(len(rights))),
                key=lambda pair: size(lefts[pair[0]]) + size(rights[pair[1]]),
            )
        )
        first = [Move(own.name, own.forwards, result) for own, result in ahead[:i]]
        second = [Move(own.name, own.backwards, rights[k]) for k, (own, _) in enumerate(behind[:j])]
        if meetings and first and not second:
            first[-1] = first[-1]._replace(result=right)
        return _merged(first), None if meetings else rights[j], _merged(second[::-1])

    def _path(self, start: Node, rules: Sequence[Rule]) -> list[tuple[Rule, Node]]:
        path: list[tuple[Rule, Node]] = []
        if not is_of_mean(self.board, start):
            rules = (self._by_lemma(), *rules)
        node, seen = start, {self.key(start)}
        while len(path) < limits.IDENTITY_MOVES and not (path and path[-1][0] is LAST):
            tried = ((own, self._applied(own, node)) for own in (*rules, LAST))
            found = next(
                (pair for pair in tried if pair[1] is not node and self.key(pair[1]) not in seen),
                None,
            )
            if found is None:
                break
            path.append(found)
            node = found[1]
            seen.add(self.key(node))
        return path

    def _by_lemma(self) -> Rule:
        @rule(LEMMA, "Substitute")
        def substitute(board: Board, node: Node) -> Node:
            if not is_of_mean(board, node):
                return node
            if node not in self.lemmas:
                self.lemmas[node] = self.forwards(node)
            return self.lemmas[node][-1].result if self.lemmas[node] else node

        return substitute

    def _applied(self, own: Rule, node: Node) -> Node:
        failures: list[Stuck] = []
        with self.board.attempt(failures):
            try:
                result = own.rewrite(self.board, node)
                if size(result) > _LARGEST:
                    raise LimitError(f"a line would pass the limit of {_LARGEST:,} parts")
            except LimitError as error:
                self.limit = Stuck("{}", str(error))
                raise
            return node if result == node else self._tidied(result)
        return node

    def _tidied(self, node: Node) -> Node:
        """Without doubled signs and needless brackets, which no reader counts as a step."""
        algebra, node = self.board.algebra, node.map(self._tidied)
        return algebra.build(algebra.terms(node)) if node.kind in ("add", "neg", "mul") else node

    def key(self, node: Node) -> object:
        """The same for two expressions that differ only in the order of terms and factors."""
        algebra = self.board.algebra
        terms, keys = algebra.terms(node), []
        for term in terms:
            word, scalars = term.part(algebra.is_matrix)
            bases = frozenset((self._base_key(base), e) for base, e in scalars.factors)
            keys.append((term.coefficient, bases, word.factors))
        return frozenset((key, keys.count(key)) for key in keys)

    def _base_key(self, base: Node) -> object:
        if base.kind in ("add", "mul", "div", "neg"):
            return self.key(base)
        parts = [self.key(arg) for arg in base.args]
        return base.kind, base.text, frozenset(parts) if base.kind == "cov" else tuple(parts)


def _merged(moves: list[Move]) -> list[Move]:
    """One rule applied twice running is one move, though each derivative has its own line."""
    kept = [
        move
        for move, after in zip(moves, [*moves[1:], None])
        if after is None or after[:2] != move[:2] or move.result.has("deriv") or move.rule == LEMMA
    ]
    lines = kept[:1]
    for before, move in pairwise(kept):
        is_routine = (before.rule, move.reason) == (use_facts.name, of_constant.forwards) or (
            len(kept) > _LONG and move.reason == collect.forwards and before.rule != LEMMA
        )
        if is_routine:
            last = lines.pop()
            move = Move(last.rule, f"{last.reason} {move.reason}", move.result)
        lines.append(move)
    return lines
