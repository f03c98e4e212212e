"""The board on which a derivation is written. Nothing goes on it until the kernel has judged it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from derive.kernel.verdict import Verdict, weakest
from derive.meaning.context import Context, Definition
from derive.notation.tree import (
    Node,
    joined,
    size,
)
from derive.solver.derivation import Part, Phrase, Section, Step, say, steps_of
from derive.solver.input.problem import Problem
from derive.solver.knowledge import Knowledge, ends_of
from derive.solver.spelling import spelled, spellings_of
from derive.solver.stuck import FAILURES, Stuck, as_stuck

# Changes a formula just before it is written, or leaves it: see `solver.mistakes`.
Slip = Callable[[int, Node], Node]
_LONGEST_QUOTED = 120


class Finished(Exception):
    """A derivation with a planted slip has reached its answer."""


class State(NamedTuple):
    context: Context
    sections: list[Section]
    provisos: list[Node]
    steps: int
    named: list[tuple[Node, Node]]
    variables: set[str]


class Board(Knowledge):
    def __init__(self, problem: Problem, slip: Slip | None = None) -> None:
        super().__init__(problem)
        self.sections = [Section([])]
        self.count = 0
        self.slip = slip
        self._spellings = spellings_of(problem.formula)
        self._slipped_at = 0

    @property
    def steps(self) -> list[Step]:
        return steps_of(self.sections)

    def section(self, title: str, *parts: Part) -> None:
        self.sections.append(Section(say(title, *parts)))

    def remark(self, phrase: Phrase) -> None:
        self.sections[-1].items.append(self.worded(phrase))

    def given(self, formula: Node, rule: str, reason: Phrase) -> Step:
        """A definition, or a condition that we impose."""
        return self.write(formula, rule, reason, Verdict("given"))

    def show(
        self,
        formula: Node,
        rule: str,
        reason: Phrase,
        using: Sequence[Step | Node] = (),
        boxed: bool = False,
    ) -> Step:
        """A claim, which follows from the context and the equations that it is `using`."""
        written = self.slip(self.count + 1, formula) if self.slip else formula
        verdict = self.judge(written, using)
        if written is formula:
            return self._record(formula, rule, reason, verdict, boxed)
        self._slipped_at = self.count + 1
        if verdict.status != "wrong":
            raise Stuck("the slip changes nothing")
        if written.args[0].kind in ("call", "deriv"):
            head, body = self.as_read(ends_of(written)).args
            # Later steps go on from the slip, as a student would.
            self.context = self.context.defining(Definition(head, body))
        return self.write(written, rule, reason, verdict, boxed)

    def show_each(
        self, claims: list[Node], rule: str, reason: Phrase, premises: list[Node]
    ) -> Step:
        """Several claims in one step, each following from its own premise."""
        if len(claims) == 1:
            return self.show(claims[0], rule, reason, premises)
        verdict = weakest(
            self.judge(claim, [own]) for claim, own in zip(claims, premises, strict=True)
        )
        return self._record(joined("and", claims), rule, reason, verdict)

    def _record(
        self, formula: Node, rule: str, reason: Phrase, verdict: Verdict, boxed: bool = False
    ) -> Step:
        if not verdict.confirmed:
            shown = say(", {}", self.styled(formula)) if size(formula) < _LONGEST_QUOTED else []
            note = verdict.note and f": {verdict.note}"
            raise Stuck("we could not confirm the next step{}{}", shown, note)
        self.provide(*(c for c in verdict.conditions if not self.involves_unknowns(c)))
        return self.write(formula, rule, reason, verdict, boxed)

    def write(
        self, formula: Node, rule: str, reason: Phrase, verdict: Verdict, boxed: bool = False
    ) -> Step:
        self.count += 1
        bare = self.count > 1 and not boxed and rule not in ("objective", "residuals")
        step = Step(
            self.count,
            self.styled(formula, bare),
            rule,
            self.worded(reason),
            verdict.status,
            verdict.conditions,
            boxed,
        )
        self.sections[-1].items.append(step)
        if boxed and self.slip:
            raise Finished
        return step

    def conclude(self, formula: Node, rule: str, reason: Phrase, boxed: bool) -> Step:
        """The end of an argument in words. It is as strong as the weakest step that it rests on."""
        verdict = weakest(Verdict(step.verdict) for step in self.steps)
        return self.write(formula, rule, reason, verdict, boxed)

    def box_last(self) -> Step:
        """The last step turns out to be the result."""
        items = self.sections[-1].items
        assert isinstance(items[-1], Step)
        step = items[-1] = replace(items[-1], formula=self.styled(items[-1].formula), boxed=True)
        if self.slip:
            raise Finished
        return step

    def unbox(self) -> None:
        """What was boxed turns out not to be an optimum."""
        for section in self.sections:
            section.items = [
                replace(i, boxed=False) if isinstance(i, Step) else i for i in section.items
            ]

    @contextmanager
    def attempt(self, failures: list[Stuck]) -> Iterator[None]:
        """Try a line of argument, and wipe it from the board if it gets stuck."""
        saved = self.snapshot()
        try:
            yield
        except FAILURES as failure:
            if saved.steps < self._slipped_at:
                raise  # A slip that cannot be carried forward is no reason to try another way.
            failures.append(as_stuck(failure))
            self.restore(saved)

    def snapshot(self) -> State:
        sections = [Section(section.title, section.items[:]) for section in self.sections]
        return State(
            self.context, sections, self.provisos[:], self.count, self.named[:], set(self.variables)
        )

    def restore(self, state: State) -> None:
        self.context, self.sections, self.provisos, self.count, self.named, self.variables = state

    @contextmanager
    def scratch(self) -> Iterator[None]:
        """Rough work, which is wiped whatever comes of it."""
        with self.attempt([]):
            yield
            raise Stuck("rough work")

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """Rough work in which no slip is planted."""
        slip, self.slip = self.slip, None
        try:
            with self.scratch():
                yield
        finally:
            self.slip = slip

    def require(self, claim: Node, using: Sequence[Step | Node] = ()) -> None:
        """A claim that the argument needs but the reader need not see."""
        if not self.judge(claim, using).confirmed:
            raise Stuck("we could not confirm that {}", self.styled(claim))

    def styled(self, node: Node, bare: bool = False) -> Node:
        """With the author's spelling, and if `bare` without the limits that the opening gave."""
        ranges = list(self.context.ranges.items())
        is_implied = bare and len(ranges) == 1 and self.problem.unknowns
        return spelled(node, self._spellings, ranges[0] if is_implied else None)

    def worded(self, phrase: Phrase) -> Phrase:
        return [
            self.styled(part, self.count > 1) if isinstance(part, Node) else part for part in phrase
        ]
