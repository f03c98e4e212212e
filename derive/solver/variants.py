"""The same problem on fresh data: small numbers that meet its conditions and give tidy answers."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from random import Random

from derive.kernel.concrete.columns import Column
from derive.kernel.concrete.instance import Data
from derive.kernel.concrete.matrices import Matrix, entries, matrix, rows_of
from derive.kernel.concrete.numbers import Value, is_exact
from derive.kernel.data import Calculator
from derive.meaning.context import SCALAR
from derive.notation.tree import Node
from derive.solver.board import Board
from derive.solver.derivation import Derivation
from derive.solver.input.problem import Problem
from derive.solver.optimise.example import Example
from derive.solver.run import run

_LONGEST = 6
_TRIES = 150
_REMEMBERED = 3
_TIDY = 4  # The largest denominator that ends the search at once.


def can_vary(problem: Problem) -> bool:
    is_function = any(unknown.kind == "call" for unknown in problem.unknowns.values())
    return bool(problem.unknowns and problem.parameters) and not is_function


def variants(
    problem: Problem, original: Derivation, seed: str
) -> Iterator[tuple[Problem, Derivation]]:
    """Each has the outcome of the original, and data that no earlier one had."""
    sampler, seen = _Sampler(problem, original, Random(seed)), set[str]()
    failures = 0
    while failures < 12:
        data = sampler.tidiest(seen, spread=failures + len(seen) // 20)
        changed = replace(problem, data=data)
        derivation = run(changed) if data else None
        failures = 0 if derivation and derivation.outcome == original.outcome else failures + 1
        if derivation and not failures:
            yield changed, derivation


class _Sampler:
    def __init__(self, problem: Problem, original: Derivation, random: Random) -> None:
        self.problem, self.original, self.random = problem, original, random
        self.known = problem.data or Data()
        self.board = Board(problem)
        self.board.context = original.context
        self.spread = 0
        self.answers: list[list[Value]] = []  # Those of the variants so far.

    def tidiest(self, seen: set[str], spread: int) -> Data | None:
        self.spread = spread
        best: tuple[float, str, Data, list[Value]] | None = None
        for _ in range(_TRIES):
            data = self._data()
            key = repr([(name, _numbers(value)) for name, value in data.values.items()])
            answers = None if key in seen else self._answers(data)
            if answers is None:
                continue
            untidiness = max(map(_untidiness, answers), default=0)
            untidiness += _TIDY * bool(answers and answers in self.answers[-_REMEMBERED:])
            if best is None or untidiness < best[0]:
                best = untidiness, key, data, answers
            if untidiness <= _TIDY:
                break
        if best is None:
            return None
        seen.add(best[1])
        self.answers.append(best[3])
        return best[2]

    def _answers(self, data: Data) -> list[Value] | None:
        """The numbers in the solution, or None if the data break a condition."""
        example, original = Example(self.board, Calculator(data)), self.original
        if any(example.holds(condition) is False for condition in original.conditions):
            return None
        formulas = original.optima if original.outcome == "unique" else original.solution
        answers = []
        for formula in formulas.values() if original.outcome != "no-closed-form" else ():
            for part in formula.args if formula.kind == "list" else (formula,):
                values = example.members(part) if part.kind == "idx" else [example.value(part)]
                if not values or values[0] is None:
                    return None
                answers += [entry for value in values for entry in entries(value)]
        return answers

    def _data(self) -> Data:
        context, known = self.problem.context, self.known.values
        sizes = dict.fromkeys(
            name for over in context.ranges.values() for name in sorted(over.names)
        )
        values: dict[str, Value] = {name: min(known.get(name, 4), _LONGEST) for name in sizes}
        for rows, columns in sorted(context.shapes.values()):
            for size, usual in ((columns, 2), (rows, 3)):
                if not size.isdigit():
                    values.setdefault(size, min(known.get(size, usual), 4))
        outcomes = min(self.known.outcomes or 4, _LONGEST)
        for symbol in self.problem.parameters:
            if symbol.text not in values:
                values[symbol.text] = self._value(symbol, values, outcomes)
        first = {
            s.text: self.known.first_index.get(s.text, 1) for s in self.problem.parameters if s.args
        }
        return Data(values, first, outcomes if context.random else 0)

    def _value(self, symbol: Node, sizes: dict[str, Value], outcomes: int) -> Value:
        context, before = self.problem.context, self.known.values.get(symbol.text)
        shape = [int(sizes.get(size, size)) for size in context.shapes.get(symbol.text, SCALAR)]
        if symbol.args:
            count = next((n for over in context.ranges.values() for n in over.names), "")
            shortened = (
                self.known.values.get(count, 0) - sizes.get(count, 0) if before is not None else 0
            )
            length = len(before) - shortened if before is not None else sizes.get(count, 4)
        else:
            length = outcomes if symbol.text in context.random else 0
        pool = self._pool(symbol, before)
        if length and shape == [1, 1]:
            return Column.of(
                [Fraction(self.random.choice(pool)).as_integer_ratio() for _ in range(length)]
            )
        made = [self._matrix(symbol, shape, pool, before) for _ in range(length or 1)]
        return made if length else made[0]

    def _pool(self, symbol: Node, before: Value) -> list[Value]:
        """Numbers like the author's: zeros and ones, proportions, or small integers."""
        old = _numbers(before) if before is not None else []
        facts = [fact for fact in self.problem.context.facts if symbol.text in fact.names]
        if (len(old) > 2 and set(old) == {0, 1}) or any(fact.kind == "or" for fact in facts):
            return [0, 1]
        is_below_one = any(
            fact.text in ("<", r"\le") and fact.args[1].text == "1" for fact in facts
        )
        if is_below_one:
            return [Fraction(k, d) for d in (2, 3, 4, 5) for k in range(1, d)]
        is_matrix = isinstance(before, Matrix) or symbol.text in self.problem.context.shapes
        top = (3 if is_matrix else 9) + 3 * self.spread
        return list(range(-top // 2 if any(n < 0 for n in old) else 0 if is_matrix else 1, top + 1))

    def _matrix(self, symbol: Node, shape: list[int], pool: list[Value], before: Value) -> Value:
        rows = [[self.random.choice(pool) for _ in range(shape[1])] for _ in range(shape[0])]
        facts = [
            fact
            for fact in self.problem.context.facts
            if symbol.text in fact.names and "succ" in fact.text
        ]
        if facts and shape[0] == shape[1]:
            is_symmetric = facts[0].args[0] == symbol
            for j, row in enumerate(rows):
                row[:j] = [rows[k][j] for k in range(j)] if is_symmetric else row[:j]
                row[j] = abs(row[j]) + 2
        elif (
            isinstance(before, Matrix) and shape[1] > 1 and all(row[0] == 1 for row in before.rows)
        ):
            rows = [[1, *row[1:]] for row in rows]
        return matrix(rows)


def _untidiness(answer: Value) -> int:
    """Mostly the denominator. An answer of zero, or a large one, makes a poor exercise too."""
    if not is_exact(answer):
        return 10**6
    return int(answer.denominator + 5 * (answer == 0) + abs(answer.numerator) // 25)


def _numbers(value: Value) -> list[Value]:
    if isinstance(value, Column | list):
        return [entry for k in range(min(len(value), 50)) for entry in entries(value[k])]
    return [entry for row in rows_of(value) for entry in row]
