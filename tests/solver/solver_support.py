"""Helpers for the solver's tests."""

from functools import cache

from derive.kernel.concrete.matrices import Matrix, entries
from derive.notation.latex import latex
from derive.notation.tree import Node
from derive.solver.derivation import Reference, Step, Strong
from derive.solver.input.building import build
from derive.solver.input.keys import Keys
from derive.solver.run import run


def problem_of(source=None, **keys):
    return build(Keys(source, keys))


def derived(source=None, **keys):
    return run(problem_of(source, **keys))


@cache
def built(name):
    problem = problem_of(name)
    return problem, run(problem)


def floats(value):
    if isinstance(value, list | Matrix):
        return [floats(item) for item in (value if isinstance(value, list) else entries(value))]
    return float(value)


def numbers(derivation):
    return {name: floats(value) for name, value in derivation.values.items()}


def squeezed(node):
    return latex(node).replace(" ", "")


def words(phrase):
    def word(part):
        if isinstance(part, Strong):
            return words(part.parts)
        if isinstance(part, Reference):
            return f"({part.number})"
        return latex(part) if isinstance(part, Node) else part

    return "".join(map(word, phrase))


def prose(derivation):
    items = [item for section in derivation.sections for item in section.items]
    return " ".join(words(item.reason if isinstance(item, Step) else item) for item in items)
