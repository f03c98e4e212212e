"""What a student sees at each level. What is hidden never enters the model, so no file has it."""

import re
from dataclasses import replace

from derive.meaning.names import without_index
from derive.notation.tree import Node, equal, joined, rel, unique
from derive.render.document import BLANK, Block, Part, paragraphs, step_blocks, worked
from derive.solver.derivation import Derivation, Phrase, Step, Strong, say

LEVELS = ("worked", "blanks", "hints", "bare", "mistake")
_GAP = Node("dots", (), r"\dots")
# The rules of steps that restate the question.
_STATED = ("model", "residuals", "objective")
_CONCLUSION = re.compile("optim|minim|maxim|saddle|unique|unbounded")
_ROOM_FOR_A_PROBLEM = 14


def worksheet(derivation: Derivation, level: str) -> Part:
    statement = paragraphs(derivation.statement)
    if level == "bare":
        data = [Block("text", _caption(step), step.formula) for step in _data(derivation)]
        return Part(derivation.title, statement + data, [_task(derivation, bool(data))])
    hider, blocks, has_room = _Hider(derivation), [], level == "blanks"
    for section in derivation.sections:
        blocks += [Block("heading", section.title)] * bool(section.title)
        for item in section.items:
            if isinstance(item, Step):
                blocks += hider.blocks(item, has_room)
            elif any(map(_is_conclusion, item)):
                blocks.append(Block("text", ["What do you conclude?"], space=2 * has_room))
    return Part(derivation.title, statement, blocks)


def _data(derivation: Derivation) -> list[Step]:
    """The data, and their sums if some are too long to list."""
    data = [step for step in derivation.steps if step.rule == "data"]
    listed = {without_index(name) for step in data for name in step.formula.names}
    return data + [
        step
        for step in derivation.steps
        if step.rule == "add-up"
        and any(without_index(name) not in listed for name in step.formula.names if "#" in name)
    ]


def _caption(data: Step) -> Phrase:
    return data.reason if data.rule == "data" else ["The data add up as follows."]


def _task(derivation: Derivation, has_data: bool) -> Block:
    task = "Give the reason for each step"
    task += ", and say whether an optimum is global." if derivation.optima else "."
    task += " Solve the general problem first, and then use the data." * has_data
    return Block("text", [task], space=_ROOM_FOR_A_PROBLEM)


def with_slip(spoiled: Derivation) -> Part:
    """It must not give itself away, so every step looks alike."""
    sections = [
        replace(
            s, items=[replace(i, verdict="proved") if isinstance(i, Step) else i for i in s.items]
        )
        for s in spoiled.sections
    ]
    part = worked(replace(spoiled, sections=sections))
    task = say("**Exactly one step below is wrong**; the later ones follow from it.")
    return replace(
        part, statement=[*part.statement, Block("text", [*task, " Find it, and correct it."])]
    )


def key_to_slip(spoiled: Derivation, correct: Derivation, answer: Part) -> Part:
    wrong = next(step for step in spoiled.steps if step.verdict == "wrong")
    notes = [
        Block("text", say("**The wrong step is** {}. The sheet has", wrong), wrong.formula),
        Block("text", ["It should be"], correct.steps[wrong.number - 1].formula),
        Block("text", ["The correct derivation follows."]),
    ]
    return replace(answer, statement=[*answer.statement, *notes])


def _is_conclusion(part: object) -> bool:
    return isinstance(part, Strong) and any(
        isinstance(words, str) and _CONCLUSION.search(words) for words in part.parts
    )


def _is_name(node: Node) -> bool:
    """A symbol, a function's value or a derivative of one: a question, not an answer."""
    if node.kind in ("deriv", "det", "at"):
        return _is_name(node.args[0])
    return node.kind in ("sym", "idx") or (node.kind == "call" and all(map(_is_name, node.args)))


class _Hider:
    def __init__(self, derivation: Derivation) -> None:
        stated = [part for part in derivation.statement if isinstance(part, Node)]
        stated += [s.formula for s in derivation.steps if s.rule in _STATED]
        self.data = _data(derivation)
        # A number in a reason is a factor or a value that the student is to find.
        self.known = {n for tree in stated for n in tree.walk() if n.names and n.kind != "neg"}
        self.optima = {mark.text for mark in derivation.optima.values()}
        self.answers = {
            side
            for step in derivation.steps
            for node in step.formula.walk()
            if node.kind == "rel" and step.rule not in ("add-up", "check")
            for side in node.args
            if not self._is_given(side)
        }

    def _is_given(self, node: Node) -> bool:
        return node in self.known or _is_name(node)

    def _is_safe(self, node: Node) -> bool:
        """What the student already has, or a law or definition that gives no step away."""
        if self._is_given(node):
            return True
        is_general = node.kind == "rel" and node.text == "=" and not node.names & self.optima
        return is_general and node.args[1] not in self.answers and bool(node.args[1].names)

    def _hint(self, phrase: Phrase) -> Phrase:
        return [
            BLANK
            if _is_conclusion(part) or (isinstance(part, Node) and not self._is_safe(part))
            else Strong(self._hint(part.parts))
            if isinstance(part, Strong)
            else part
            for part in phrase
        ]

    def blocks(self, step: Step, has_room: bool) -> list[Block]:
        if step in self.data:
            return step_blocks(replace(step, reason=_caption(step)))
        if step.rule in _STATED or step.formula in self.known:
            return step_blocks(step)
        parts = step.formula.args if step.formula.kind == "and" else (step.formula,)
        prompts = unique(prompt for part in parts if (prompt := self._prompt(step, part)))
        formula = joined("and", prompts) if prompts and has_room else None
        lines = 1 + (formula is None or bool(parts[1:]) or step.formula.has("matrix"))
        hint = self._hint(step.reason)
        return [Block("step", hint, formula, str(step.number), space=lines * has_room)]

    def _prompt(self, step: Step, part: Node) -> Node | None:
        """The start of a line, where that only says what is asked for."""
        if part.kind != "rel" or not part.text.startswith(("=", r"\approx")) or step.continues:
            return None
        left = part.args[0]
        if step.rule == "name" and left.kind == "sym" and len(part.args) > 2:
            return equal(left, part.args[1], _GAP)
        is_question = self._is_given(left) or step.rule in ("add-up", "check")
        return rel(left, "=", _GAP) if is_question else None
