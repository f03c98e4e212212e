"""What every reader knows without being told: the usual densities, and the product rule."""

from functools import cache

from derive.meaning.context import Context, Definition
from derive.meaning.resolve import read
from derive.notation.latex import latex
from derive.notation.tree import Node, call, div, rel, substitute, sym

_NORMAL = (
    r"\frac{1}{\sqrt{2\pi b}} \exp(-\frac{(x-a)^2}{2b})",
    r"\frac{1}{\sqrt{\det(2\pi b)}} \exp(-\frac12 (x-a)^\top b^{-1} (x-a))",
)
_NORMAL_CDF = r"\frac12 (1 + \operatorname{erf}(x / \sqrt2))"
# In the variable x and the parameters a and b, keyed by name and number of arguments.
_DENSITIES = {
    ("n normal", 3): _NORMAL,
    ("gam gamma ga", 3): (r"\frac{b^a}{\Gamma(a)} x^{a-1} \exp(-bx)",),
    ("bet beta", 3): (r"\frac{\Gamma(a+b)}{\Gamma(a)\Gamma(b)} x^{a-1} (1-x)^{b-1}",),
    ("bin binom binomial", 3): (r"\binom{a}{x} b^x (1-b)^{a-x}",),
    ("bern ber bernoulli", 2): (r"a^x (1-a)^{1-x}",),
    ("poiss pois poisson poi", 2): (r"\frac{a^x \exp(-a)}{x!}",),
}
_PROBABILITIES = ("p", "P", r"\mathrm{Pr}", r"\mathrm{P}", r"\mathbb{P}")


@cache
def densities(template: str) -> list[Definition]:
    """What a call such as `N(x; a, b)` may stand for."""
    if template == r"\Phi(#)":
        letter = sym(r"x^{\circ}")
        body = substitute(read(_NORMAL_CDF), {sym("x"): letter})
        return [Definition(call(r"\Phi", letter), body, (letter,))]
    name, _, slots = template.partition("(")
    word = name.rpartition("{")[2].strip("\\}").lower()
    if slots[:2] not in ("#;", "#|"):
        return []
    for (names, arity), formulas in _DENSITIES.items():
        if word in names.split() and slots.count("#") == arity and "#" not in name:
            # Letters that no page can use, so that none is captured.
            letters = {sym(letter): sym(f"{letter}^{{\\circ}}") for letter in "xab"[:arity]}
            head = Node("call", tuple(letters.values()), template)
            plain = Context(variables=frozenset("xab"))
            return [
                Definition(head, substitute(read(f, plain), letters), head.args) for f in formulas
            ]
    return []


def logistic(subject: Node) -> Node | None:
    """The equation that "σ is the sigmoid" stands for. A plain a or h is more likely its value."""
    name = subject.text.partition("(")[0]
    if len(subject.args) != 1 and name not in (r"\sigma", r"\Lambda"):
        return None
    head = Node("call", (sym("z"),), f"{name}(#)")
    return rel(head, "=", read(r"\frac{1}{1 + \exp(-z)}"))


def is_probability(node: Node) -> bool:
    return node.kind == "call" and node.text.partition("(")[0] in _PROBABILITIES


def product_rule(nodes: list[Node]) -> list[Definition]:
    """Each conditional probability as a ratio of joint ones, in which order does not matter."""
    calls = list(dict.fromkeys(filter(is_probability, nodes)))
    if len(calls) < 2 or not any("|" in node.text for node in calls):
        return []
    found = []
    for node in calls:
        count = node.text.partition("|")[0].count("#")
        body = _joint(node.args)
        found.append(
            Definition(node, div(body, _joint(node.args[count:])) if node.args[count:] else body)
        )
    return found


def _joint(events: tuple[Node, ...]) -> Node:
    parts = {
        part for event in events for part in (event.args if event.text == r"# \cap #" else (event,))
    }
    return call(r"\mathrm{joint}", *sorted(parts, key=latex))
