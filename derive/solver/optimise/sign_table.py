"""One unknown: follow the sign of the derivative from one end of the domain to the other."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cmp_to_key
from itertools import pairwise
from typing import Literal, NamedTuple

from derive.notation.tree import (
    ONE,
    TWO,
    ZERO,
    Node,
    add,
    div,
    equal,
    extend,
    joined,
    mul,
    num,
    rel,
    size,
    sub,
    sym,
)
from derive.solver.board import Board
from derive.solver.derivation import Phrase, Step, say
from derive.solver.optimise import compare
from derive.solver.optimise.domain import Edge, Interval
from derive.solver.optimise.goal import Ending, Goal, Point, put
from derive.solver.optimise.roots import Roots
from derive.solver.squares import unsquared
from derive.solver.stuck import Stuck

_LONGEST_VALUE = 25


class Landmark(NamedTuple):
    place: Node
    kind: Literal["stationary", "closed", "open"]  # A closed end belongs to the domain.


def ordered(board: Board, places: list[Node]) -> list[Node]:
    """From left to right, and each only once."""

    def order(first: Node, second: Node) -> int:
        sign = board.sign(sub(first, second))
        if sign not in ("<", ">", "="):
            raise Stuck("we cannot tell which of {} and {} is the larger", first, second)
        return "<=>".index(sign) - 1

    found = sorted(places, key=cmp_to_key(order))
    return [place for k, place in enumerate(found) if k == 0 or order(found[k - 1], place)]


def _simple_numbers() -> Iterator[Node]:
    yield ZERO
    for denominator, count in ((1, 40), (2, 20), (10, 30)):
        for k in range(1, count):
            yield from (num(Fraction(k, denominator)), num(Fraction(-k, denominator)))


class SignTable:
    """The landmarks from left to right, where None is infinity, and the trend between each two."""

    def __init__(
        self, board: Board, goal: Goal, slope: Step, interval: Interval, roots: list[Node]
    ) -> None:
        self.board, self.goal, self.unknown = board, goal, goal.unknowns[0]
        # The very facts that rule these points out would hide them from the search.
        with board.ignoring(
            [
                fact
                for fact in board.context.facts
                if fact.text == r"\ne" and board.involves_unknowns(fact)
            ]
        ):
            holes = self._holes(interval)
        middle = [
            Landmark(place, "open" if place in holes else "stationary")
            for place in ordered(board, [*holes, *roots])
        ]
        self.landmarks = [
            self._end(interval.low, interval),
            *middle,
            self._end(interval.high, interval),
        ]
        tests = [self._test(slope, *pair) for pair in pairwise(self.landmarks)]
        # Whether the objective gets better towards the right of each stretch.
        self.improves = [(claim.text[-1] == "<") == (goal.sense > 0) for claim in tests]
        if not goal.is_stage:
            board.section("Which is the {}?", goal.kind)
        reason = (
            "The derivative keeps its sign between one of these points and the next, "
            "so test it once in each stretch."
            if middle
            else "The derivative keeps its sign, so test it once."
        )
        board.show(joined("and", tests), "sign-table", [reason])

    def _end(self, edge: Edge | None, interval: Interval) -> Landmark | None:
        """An end at which a divisor is zero is open, whatever the bound says."""
        if edge is None:
            return None
        signs = {self.board.sign(put(hole, {self.unknown: edge.place})) for hole in interval.holes}
        if edge.is_closed and not signs <= {"<", ">", "=", r"\ne"}:
            raise Stuck("we cannot tell whether the objective has a value at {}", edge.place)
        return Landmark(edge.place, "closed" if edge.is_closed and "=" not in signs else "open")

    def _holes(self, interval: Interval) -> list[Node]:
        board, inside = self.board, []
        for base in (b for hole in interval.holes for b, _ in board.adviser.factors(hole)[1]):
            finder = Roots(board, self.unknown, interval)
            for hole in finder.of(base) if finder.holds(base) else ():
                gaps = [sub(hole, interval.low.place)] if interval.low else []
                gaps += [sub(interval.high.place, hole)] if interval.high else []
                signs = {board.sign(gap) for gap in gaps}
                if not signs & {"<", "=", r"\le"} and signs - {">"}:
                    raise Stuck("we cannot tell whether {} lies in the domain", hole)
                inside += [hole] * (signs <= {">"})
            board.provide(*finder.assumed)
        return inside

    def _test(self, slope: Step, left: Landmark | None, right: Landmark | None) -> Node:
        place = self._between(left, right)
        value = self.board.adviser.simplest(put(slope.right, {self.unknown: place}))
        sign = self.board.sign(value)
        if sign not in ("<", ">"):
            raise Stuck("we cannot tell the sign of the derivative at {}", place)
        at = Node("at", (self.goal.partial(self.unknown), self.unknown, place))
        if unsquared(self.unknown) != self.unknown:
            at = put(slope.right, {self.unknown: place})
        is_short = size(value) < _LONGEST_VALUE and at != value
        return extend(equal(at, value), sign, ZERO) if is_short else rel(at, sign, ZERO)

    def _between(self, left: Landmark | None, right: Landmark | None) -> Node:
        board = self.board
        bounds = [(mark.place, sign) for mark, sign in ((left, ">"), (right, "<")) if mark]
        if not any(place.names for place, _ in bounds):
            for number in _simple_numbers():
                if all(board.sign(sub(number, place)) == sign for place, sign in bounds):
                    return number
        if left and right:
            return board.adviser.simplest(div(add(left.place, right.place), TWO))
        near, outwards = bounds[0]
        if board.sign(near) == outwards:
            return board.adviser.simplest(mul(TWO, near))
        return board.adviser.simplest(add(near, ONE) if left else sub(near, ONE))

    def _approaches(self, k: int) -> dict[int, bool]:
        """For each stretch beside a landmark, whether the objective improves towards it."""
        return {j: self.improves[j] == (j < k) for j in (k - 1, k) if 0 <= j < len(self.improves)}

    def _stretch(self, j: int) -> list[Node]:
        ends = zip(self.landmarks[j : j + 2], "><")
        return [rel(self.unknown, sign, end.place) for end, sign in ends if end]

    def _described(self, mark: Landmark, sides: list[bool]) -> Phrase:
        if all(sides):
            kind = f"a local {self.goal.kind}"
        elif any(sides):
            kind = "neither a maximum nor a minimum"
        else:
            kind = "a local maximum" if self.goal.sense > 0 else "a local minimum"
        opening = "the end " if mark.kind == "closed" else ""
        return say("{}{} is {}", opening, equal(self.unknown, mark.place), kind)

    def ending(self) -> Ending:
        board, goal = self.board, self.goal
        candidates: list[Point] = []
        tails, words = [], []
        for k, mark in enumerate(self.landmarks):
            sides = self._approaches(k)
            if mark is None or mark.kind == "open":
                tails += [self._stretch(j) for j, improves in sides.items() if improves]
            elif mark.kind == "stationary" or all(sides.values()):
                words.append(self._described(mark, list(sides.values())))
                candidates += [{self.unknown: mark.place}] * all(sides.values())
        if words:
            board.remark(say("So {}.", tuple(words)))
        if not candidates:
            template = (
                "From every point some small move improves {}, "
                "so there is **no {}**, not even a local one."
            )
            board.remark(say(template, sym(goal.name), goal.kind))
            return Ending("no-optimum")
        best, value = compare.best_of(board, goal, candidates)
        if not tails:
            is_closed = all(mark and mark.kind != "open" for mark in self.landmarks)
            because = (
                f"A global {goal.kind} exists on a closed interval, and it is a local one"
                if is_closed
                else "Towards each open end of the domain the objective only gets worse"
            )
            return compare.global_ending(board, goal, best, [because])
        with board.attempt([]):
            if not all(compare.stays_worse(board, goal, value, tail) for tail in tails):
                raise Stuck("some point further out may do better")
            return compare.global_ending(board, goal, best, ["No point further out does as well"])
        return compare.local_ending(board, goal, best, value)
