"""What a student sees at each level. What is hidden is left out of the model, so no format has it."""

from dataclasses import replace

from derive.meaning.names import undecorated
from derive.notation.tree import Node, equal, joined, rel, unique
from derive.render.document import Block, Part, paragraphs, step_block, worked
from derive.solver.derivation import Derivation, Phrase, Step, Strong, say

LEVELS = ("worked", "blanks", "hints", "bare", "mistake")
GAP = Node("call", (), r"\ldots")
_STATED = ("model", "residuals", "objective", "data")


def worksheet(derivation: Derivation, level: str) -> Part:
    if level == "bare":
        data = [
            Block("text", step.reason, step.formula)
            for step in derivation.steps
            if step.rule == "data"
        ]
        task = (
            ["Justify each step."]
            if not derivation.optima
            else ["Give your reason for each step, and say whether the optimum is global."]
        )
        return Part(
            derivation.title,
            paragraphs(derivation.statement),
            [*data, Block("text", task, space=14)],
        )
    hider, blocks = _Hider(derivation), []
    for section in derivation.sections:
        steps = [item for item in section.items if isinstance(item, Step)]
        blocks += [Block("heading", section.title)] * bool(section.title)
        blocks += [hider.block(step, level == "blanks") for step in steps]
        if any(
            isinstance(part, Strong)
            for item in section.items
            if isinstance(item, list)
            for part in item
        ):
            blocks.append(Block("text", ["What do you conclude?"], space=2 * (level == "blanks")))
    return Part(derivation.title, paragraphs(derivation.statement), blocks)


def with_slip(spoiled: Derivation) -> Part:
    """It must not give itself away, so every step looks alike."""
    sections = [
        replace(
            s, items=[replace(i, verdict="proved") if isinstance(i, Step) else i for i in s.items]
        )
        for s in spoiled.sections
    ]
    part = worked(replace(spoiled, sections=sections))
    task = Block(
        "text",
        say(
            "**Exactly one step below is wrong**; the later ones follow from it. Find it, and correct it."
        ),
    )
    return replace(part, statement=[*part.statement, task])


def key_to_slip(spoiled: Derivation, correct: Derivation, part: Part) -> Part:
    wrong = next(step for step in spoiled.steps if step.verdict == "wrong")
    notes = [
        Block("text", say("**The wrong step is {}.** The sheet has", wrong), wrong.formula),
        Block("text", ["It should be"], correct.steps[wrong.number - 1].formula),
        Block("text", ["The correct derivation follows."]),
    ]
    return replace(part, statement=[*part.statement, *notes])


class _Hider:
    def __init__(self, derivation: Derivation) -> None:
        stated = [
            step.formula
            for step in derivation.steps
            if step.rule in _STATED and step.rule != "data"
        ]
        stated += [part for part in derivation.statement if isinstance(part, Node)]
        self.known = {
            node for formula in stated for node in formula.walk() if node.kind not in ("num", "neg")
        }
        self.unknowns = {undecorated(mark.text) for mark in derivation.optima.values()}

    def _is_name(self, node: Node) -> bool:
        """A symbol, a sum to be added up, or a derivative of the objective: a question, not an answer."""
        if node.kind in ("deriv", "det"):
            return self._is_name(node.args[0])
        return node.kind in ("sym", "idx") or (
            node.kind == "call" and all(map(self._is_name, node.args))
        )

    def _is_safe(self, node: Node) -> bool:
        if node in self.known or self._is_name(node):
            return True
        if node.kind != "rel" or node.text != "=":
            return False
        is_law = node.args[0].kind in ("deriv", "pow", "expect") and node.args[0] not in self.known
        is_definition = (
            node.args[0].kind == "sym"
            and not {undecorated(name) for name in node.names} & self.unknowns
        )
        return (
            is_law
            or is_definition
            or (
                node.args[0].kind == "sym"
                and node.args[1] in self.known
                and node.args[1].kind == "add"
            )
        )

    def _hint(self, phrase: Phrase) -> Phrase:
        hint: Phrase = []
        for part in phrase:
            is_factor = (
                bool(hint)
                and isinstance(hint[-1], str)
                and hint[-1].rstrip().endswith(("factor", "factor is", "factors"))
                or hint[-2:] == ["a factor", " "]
            )
            if isinstance(part, Strong):
                is_verdict = any(
                    isinstance(word, str)
                    and "provided" not in word
                    and word.strip() not in ("symmetric", "on the left", ",", "and")
                    for word in part.parts
                )
                hint.append(GAP if is_verdict else Strong(self._hint(part.parts)))
            else:
                hint.append(
                    GAP
                    if isinstance(part, Node) and (is_factor or not self._is_safe(part))
                    else part
                )
        return hint

    def block(self, step: Step, with_room: bool) -> Block:
        if step.rule in _STATED:
            return step_block(step)
        parts = step.formula.args if step.formula.kind == "and" else (step.formula,)
        prompts = unique(prompt for part in parts if (prompt := self._prompt(step, part)))
        formula = joined("and", prompts) if prompts and with_room else None
        return Block(
            "step",
            self._hint(step.reason),
            formula,
            str(step.number),
            space=(2 if formula else 3) * with_room,
        )

    def _prompt(self, step: Step, part: Node) -> Node | None:
        if part.kind != "rel" or step.continues:
            return None
        left = part.args[0]
        if step.rule == "name" and left.kind == "sym" and len(part.args) > 2:
            return equal(left, part.args[1], GAP)
        is_question = self._is_name(left) or left in self.known or step.rule in ("add-up", "check")
        return rel(left, "=", GAP) if is_question else None
