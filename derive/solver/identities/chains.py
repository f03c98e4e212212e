"""`prove` and `expand`: write the moves on the board, one a line."""

from dataclasses import replace

from derive.kernel.verdict import Verdict
from derive.notation.latex import latex
from derive.notation.tree import (
    MOMENTS,
    ONE,
    ZERO,
    Node,
    add,
    equal,
    extend,
    links,
    power,
    rel,
    sub,
    unique,
)
from derive.solver.algebra.linearity import body_of, flattened, with_body
from derive.solver.board import Board, Finished, Slip
from derive.solver.derivation import Derivation, Outcome, Phrase, Step, say
from derive.solver.identities.catalogue import RULES, TO_MEET
from derive.solver.identities.refuting import refute
from derive.solver.identities.search import LEMMA, Move, Search
from derive.solver.input.problem import Problem
from derive.solver.optimise.centring import with_covariances
from derive.solver.statement import assumptions
from derive.solver.stuck import FAILURES, Stuck, as_stuck

_USING_FACTS = ("assumption", "independence", "normal-form", LEMMA)


def derive_identity(problem: Problem, slip: Slip | None = None) -> Derivation:
    board, formula, context = Board(problem, slip), problem.formula, problem.context
    statement = say("Show that {}." if problem.task == "prove" else "Expand {}.", formula)
    derivation = Derivation(
        problem.title, statement + assumptions(board, context.facts), [], "undecided", []
    )
    try:
        if problem.task == "expand":
            result = _Writer(board).expand(formula)
            derivation.solution = {latex(formula): result.right if result else formula}
            derivation.outcome = _outcome(result)
        elif (verdict := board.judge(formula)).status == "wrong":
            derivation.counterexample, derivation.outcome = refute(board, verdict), "wrong"
        else:
            derivation.outcome = _outcome(_Writer(board).prove(formula, verdict))
        if problem.meaning and derivation.outcome != "wrong":
            board.remark([problem.meaning])
    except Finished:
        pass
    except FAILURES as failure:
        board.remark(say("**Undecided**: {}.", as_stuck(failure).reason))
    conditions = unique([*context.facts, *board.provisos])
    return replace(
        derivation, sections=board.sections, conditions=conditions, context=board.context
    )


def _outcome(result: Step | None) -> Outcome:
    return "tested" if result and result.verdict == "tested" else "proved"


def _as_variance(board: Board, gap: Node) -> Node:
    """The gap as a variance, or as a sum of squares about a mean, if it is one."""
    algebra = board.algebra
    named = algebra.build(with_covariances(algebra, flattened(algebra, gap)))
    spreads = (
        with_body(total, power(sub(body_of(total), multiple.args[-1]), 2))
        for total, multiple in algebra.habits.totals.items()
    )
    same = (spread for spread in spreads if board.proves(equal(gap, spread)))
    return named if named.has("var") else next(same, gap)


def _factored(board: Board, gap: Node) -> Node:
    return board.adviser.factored(gap)


class _Writer:
    def __init__(self, board: Board) -> None:
        self.board, self.search = board, Search(board)
        self.lemmas: dict[Node, Step] = {}

    def _proviso(self) -> Phrase:
        provisos = tuple(self.board.provisos)
        return say(", **provided {}**.", provisos) if provisos else ["."]

    def expand(self, start: Node) -> Step | None:
        moves = self.search.forwards(start) or self.search.forwards(start, (*RULES, *TO_MEET))
        if self.search.limit:
            raise self.search.limit
        if not moves:
            self.board.remark(["There is nothing to expand."])
            return None
        last = self._chain(start, moves)
        if not moves[1:] and not self.board.provisos:
            return self.board.box_last()
        reason = ["Altogether", *self._proviso()]
        return self.board.conclude(equal(start, last.right), "result", reason, boxed=True)

    def prove(self, claim: Node, verdict: Verdict) -> Step:
        board = self.board
        if not verdict.confirmed:
            raise Stuck("{}", verdict.note)
        board.provide(*verdict.conditions)
        for link in links(claim):
            (self._equality if link.text == "=" else self._inequality)(link)
        if (
            all(step.verdict in ("proved", "given") for step in board.steps)
            or verdict.status == "proved"
        ):
            reason = ["So the claim holds", *self._proviso()]
            return board.write(claim, "result", reason, Verdict("proved"), boxed=True)
        reason = [
            "So the claim held in every test, though one step is not proved",
            *self._proviso(),
        ]
        return board.conclude(claim, "result", reason, boxed=True)

    def _chain(self, start: Node, moves: list[Move], continues: bool = False) -> Step:
        board = self.board
        lines = list(zip([start, *(move.result for move in moves)], moves))
        reasons = [self._reason(before, move) for before, move in lines]
        random_facts = [
            f for f in board.context.facts if f.has(*MOMENTS) or f.text in (r"\perp", r"\sim")
        ]
        for k, ((before, move), reason) in enumerate(zip(lines, reasons)):
            with board.ignoring([] if move.rule in _USING_FACTS else random_facts):
                step = board.show(rel(before, "=", move.result), move.rule, reason)
            board.sections[-1].items[-1] = replace(step, continues=continues or k > 0)
            if step.verdict == "wrong":
                self._carry_forward(start, step)
        return step

    def _reason(self, before: Node, move: Move) -> Phrase:
        """A move that uses lemmas cites them, so they are written first."""
        if move.rule != LEMMA:
            return [move.reason]
        used = [n for n in self.search.lemmas if before.contains(n) != move.result.contains(n)]
        for node in used:
            if node not in self.lemmas:
                first, *rest = self.search.lemmas[node]
                opening = first._replace(reason=f"A piece that we shall need. {first.reason}")
                self.lemmas[node] = self._chain(node, [opening, *rest])
        return say("Use {}.", tuple(self.lemmas[node] for node in used))

    def _carry_forward(self, start: Node, slip: Step) -> None:
        """After a planted slip, go on as a student would, to an answer that differs."""
        if start in self.search.lemmas:
            raise Stuck("a slip in a lemma is not carried forward")
        moves = self.search.forwards(slip.right)
        last = self._chain(slip.right, moves, continues=True) if moves else slip
        self.board.conclude(rel(start, "=", last.right), "result", ["Altogether."], boxed=True)

    def _equality(self, claim: Node) -> None:
        left, right = claim.args
        first, gap, second = self.search.between(left, right)
        if gap is not None:
            # A bound on the count would let the inductive step skip the cases below it.
            counts = {name for over in self.board.context.ranges.values() for name in over.names}
            bounds = [fact for fact in self.board.context.facts if fact.names & counts]
            with self.board.attempt([]), self.board.ignoring(bounds):
                self._by_induction(claim)
                return
            is_proved = self.board.proves(equal(first[-1].result if first else left, gap))
            reason = (
                "No one rule gives this step, but the difference of its two sides reduces to zero."
                if is_proved
                else "We have no rule for this step; it held on every instance that we tried."
            )
            first.append(Move("normal-form", reason, gap))
        self._chain(
            left, first + second or [Move("reorder", "The sides differ only in order.", right)]
        )

    def _by_induction(self, claim: Node) -> None:
        """For a sum up to n, and a formula in n with no sum."""
        board, tidy = self.board, self.board.algebra.tidy
        total, formula = sorted(claim.args, key=lambda side: side.kind != "sum")
        index, over, body = total.args if total.kind == "sum" else (ZERO, ZERO, ZERO)
        low, count = over.args if over.kind == "list" else (ZERO, ZERO)
        if (
            count.kind != "sym"
            or count.text in body.names | low.names
            or formula.has("sum")
            or board.context.definitions
        ):
            raise Stuck("this is not a formula for a sum")

        def at(node: Node, letter: Node, value: Node) -> Node:
            inner = node.map(lambda arg: at(arg, letter, value))
            is_count = node.kind == "add" and node.names == letter.names
            return value if node == letter else tidy(inner) if is_count else inner

        base = equal(at(total, count, low), at(body, index, low), at(formula, count, low))
        board.show(
            base,
            "induction",
            say("Use induction on {}. The claim holds at {}.", count, equal(count, low)),
        )
        following = add(count, ONE)
        longer, term = at(total, count, following), at(body, index, following)
        reason = say(
            "Suppose that it holds for some {}. Take the last term out of the next sum.", count
        )
        board.show(equal(longer, add(total, term)), "last-term", reason)
        board.show(
            equal(longer, add(formula, term)), "induction", ["Use what we supposed."], [claim]
        )
        reason = say("Gather the terms, which gives the claim for {}.", following)
        board.show(equal(add(formula, term), at(formula, count, following)), "collect", reason)

    def _inequality(self, claim: Node) -> None:
        board = self.board
        gap = claim.args[0] if claim.args[1] == ZERO else sub(*claim.args)
        for rewrite, words in ((_as_variance, "recognise a spread"), (_factored, "factor")):
            with board.attempt([]):
                plain = rewrite(board, gap)
                if plain != gap and board.proves(rel(plain, claim.text, ZERO)):
                    reason = say(
                        "Bring everything to one side and {}, which settles the sign.", words
                    )
                    board.show(extend(equal(gap, plain), claim.text, ZERO), "sign", reason)
                    return
        words = (
            "The sign follows from squares and from the assumptions."
            if board.proves(claim)
            else "We have no proof; it held on every instance that we tried."
        )
        board.show(claim, "sign", [words])
