"""`prove` and `expand`: apply one rule a line, from both ends if both are known."""

from dataclasses import replace
from typing import NamedTuple

from derive.errors import LimitError
from derive.kernel.verdict import Unsupported, Verdict
from derive.notation.latex import latex
from derive.notation.tree import ZERO, Node, equal, extend, links, rel, size, sub, unique
from derive.solver.board import Board, Finished, Slip, Stuck
from derive.solver.derivation import Derivation, Outcome, Phrase, Step, say
from derive.solver.identities.rules import RULES, Rule
from derive.solver.input.problem import Problem
from derive.solver.statement import assumptions

_MOST_MOVES = 40
_LARGEST = 1500


class Move(NamedTuple):
    rule: Rule
    result: Node


def derive_identity(problem: Problem, slip: Slip | None = None) -> Derivation:
    board, formula = Board(problem, slip), problem.formula
    facts = [*problem.context.facts, *(equal(d.head, d.body) for d in problem.context.definitions)]
    statement = say(
        "Show that {}." if problem.task == "prove" else "Expand {}.", formula
    ) + assumptions(board, facts)
    verdict = board.judge(formula) if problem.task == "prove" else Verdict("proved")
    counterexample = None
    try:
        if verdict.status == "wrong":
            counterexample = _refute(board, formula, verdict)
        elif not verdict.confirmed:
            board.remark(say("**Undecided**: {}.", verdict.note))
        elif problem.task == "expand":
            _expand(board, formula)
        else:
            for link in links(formula):
                (_prove if link.text == "=" else _prove_inequality)(board, link)
            board.conclude(
                formula,
                "result",
                [
                    "So the claim holds."
                    if verdict.status == "proved"
                    else "So the claim held in every test, though one step is not proved."
                ],
                boxed=True,
            )
    except Finished:
        pass
    except Stuck as failure:
        board.remark(say("**Undecided**: {}.", failure.reason))
        verdict = Verdict("undecided")
    if problem.meaning and verdict.confirmed and not slip:
        board.remark([problem.meaning])
    steps = [item for item in board.sections[0].items if isinstance(item, Step)]
    is_tested = (
        verdict.confirmed
        and problem.task == "expand"
        and any(step.verdict == "tested" for step in steps)
    )
    outcome: Outcome = (
        "tested"
        if is_tested
        else verdict.status
        if verdict.status in ("proved", "tested", "wrong")
        else "undecided"
    )
    solution = (
        {latex(formula): steps[-1].right if steps else formula}
        if problem.task == "expand" and verdict.confirmed
        else {}
    )
    conditions = unique([*problem.context.facts, *verdict.conditions, *board.provisos])
    return Derivation(
        problem.title,
        statement,
        board.sections,
        outcome,
        conditions,
        solution,
        context=board.context,
        counterexample=counterexample,
    )


def _refute(board: Board, claim: Node, verdict: Verdict) -> dict[str, str]:
    board.write(claim, "claim", say("The claim is **false**."), verdict)
    if verdict.counterexample is None:
        board.remark([f"The shapes do not fit: {verdict.note}."])
        return {}
    values, sides = verdict.counterexample()
    words: Phrase = ["A counterexample: " if values else ""]
    words += [
        part for name, value in values.items() for part in (Node("sym", (), name), f" = {value}; ")
    ]
    if claim.names & board.context.random:
        words += ["a random variable's values are equally likely; "]
    board.remark(
        [
            *words,
            f"{'the' if values else 'The'} left side is {sides[0]}, and the right side is {sides[1]}.",
        ]
    )
    return values


def _next_move(board: Board, node: Node, to_meet: bool) -> Move | None:
    for rule in RULES:
        if to_meet or not rule.only_to_meet:
            with board.attempt([]):
                result = rule.rewrite(board, node)
                if result != node and size(result) < _LARGEST:
                    return Move(rule, _tidied(board, result))
    return None


def _tidied(board: Board, node: Node) -> Node:
    """Without doubled signs and needless brackets, which no reader counts as a step."""
    node = node.map(lambda arg: _tidied(board, arg))
    return (
        board.algebra.build(board.algebra.terms(node))
        if node.kind in ("add", "neg", "mul")
        else node
    )


def _moves(board: Board, start: Node, to_meet: bool) -> list[Move]:
    moves: list[Move] = []
    seen = {start}
    while len(moves) < _MOST_MOVES and (
        move := _next_move(board, moves[-1].result if moves else start, to_meet)
    ):
        if move.result in seen:
            break
        seen.add(move.result)
        moves.append(move)
    return moves


def _write(
    board: Board, before: Node, after: Node, rule: str, reason: str, continues: bool
) -> Node:
    step = board.show(rel(before, "=", after), rule, [reason])
    board.sections[-1].items[-1] = replace(step, continues=continues)
    if step.verdict == "wrong":
        _expand(board, step.right, is_continued=True)
    return step.right


def _expand(board: Board, start: Node, is_continued: bool = False) -> None:
    current, moves = (
        start,
        _moves(board, start, False) or ([] if is_continued else _moves(board, start, True)),
    )
    for position, (rule, result) in enumerate(moves):
        current = _write(
            board, current, result, rule.name, rule.forwards, is_continued or position > 0
        )
    if not moves and not is_continued:
        board.remark(["There is nothing to expand."])
        return
    claim = board.problem.formula
    board.conclude(
        rel(claim.args[0] if claim.kind == "rel" else claim, "=", current),
        "result",
        ["Altogether:"],
        boxed=True,
    )


def _key(board: Board, node: Node) -> object:
    """The same for two expressions that differ only in the order of terms and factors."""
    algebra = board.algebra
    try:
        terms = algebra.terms(node)
    except (LimitError, Unsupported):
        return node

    def of_base(base: Node) -> object:
        return (
            _key(board, base)
            if base.kind == "add"
            else (base.kind, base.text, *(_key(board, arg) for arg in base.args))
        )

    return frozenset(
        (
            term.coefficient,
            terms.count(term),
            frozenset((of_base(b), e) for b, e in scalars.factors),
            word.factors,
        )
        for term in terms
        for word, scalars in [term.part(algebra.is_matrix)]
    )


def _prove(board: Board, claim: Node) -> None:
    left, right = claim.args
    forwards, backwards = _moves(board, left, True), _moves(board, right, True)
    lefts, rights = (
        [start, *(move.result for move in moves)]
        for start, moves in ((left, forwards), (right, backwards))
    )
    places = {_key(board, node): j for j, node in reversed(list(enumerate(rights)))}
    meetings = [
        (i, places[key]) for i, node in enumerate(lefts) if (key := _key(board, node)) in places
    ]
    i, j = min(meetings, key=sum, default=(len(forwards), len(backwards)))
    lines = [(move.result, move.rule.name, move.rule.forwards) for move in forwards[:i]]
    if not meetings:
        is_proved = board.proves(equal(lefts[i], rights[j]))
        reason = (
            "The difference of these two reduces to zero."
            if is_proved
            else "We have no rule for this step; it held on every instance that we tried."
        )
        lines.append((rights[j], "normal-form", reason))
    elif lines and not j:
        lines[-1] = (right, *lines[-1][1:])
    lines += [
        (rights[k], backwards[k].rule.name, backwards[k].rule.backwards) for k in reversed(range(j))
    ]
    current = left
    for position, (result, name, reason) in enumerate(
        lines or [(right, "reorder", "The sides differ only in order.")]
    ):
        current = _write(board, current, result, name, reason, position > 0)


def _prove_inequality(board: Board, claim: Node) -> None:
    gap = claim.args[0] if claim.args[1] == ZERO else sub(*claim.args)
    with board.attempt([]):
        factored = board.adviser.factored(gap)
        if factored != gap:
            board.show(
                extend(equal(gap, factored), claim.text, ZERO),
                "factor",
                ["Bring everything to one side and factor; the factors settle the sign."],
            )
            return
    is_proved = board.proves(claim)
    board.show(
        claim,
        "sign",
        [
            "The sign follows from squares and from the assumptions."
            if is_proved
            else "We have no proof; it held on every instance that we tried."
        ],
    )
