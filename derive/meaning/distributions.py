"""What `X \\sim N(\\mu, \\sigma^2)` says: the mean, the variance, and where the values lie."""

from typing import NamedTuple

from derive.meaning.context import Context
from derive.meaning.resolve import read
from derive.notation.tree import ZERO, Node, moment, power, rel, substitute, sym


class Law(NamedTuple):
    """In the parameters `a` and `b`. A law that authors parametrise in two ways has no moments."""

    arity: int
    mean: str = ""
    variance: str = ""
    least: str = ""


_LAWS = {
    "N normal gaussian": Law(2, "a", "b"),
    "bern bernoulli ber": Law(1, "a", "a(1-a)", r"\ge"),
    "bin binom binomial": Law(2, "ab", "ab(1-b)", r"\ge"),
    "poiss pois poisson po": Law(1, "a", "a", r"\ge"),
    "U unif uniform": Law(2, r"\frac{a+b}{2}", r"\frac{(b-a)^2}{12}"),
    "bet beta": Law(2, r"\frac{a}{a+b}", r"\frac{ab}{(a+b)^2(a+b+1)}", ">"),
    "chi": Law(1, "a", "2a", ">"),
    "exp exponential": Law(1, least=">"),
    "gam gamma": Law(2, least=">"),
}
_BY_NAME = {name: law for names, law in _LAWS.items() for name in names.split()}
_PLAIN = Context(variables=frozenset("ab"))


def consequences(variable: Node, distribution: Node) -> list[Node]:
    """What follows about a variable. A bare pair, as in X ∼ (μ, σ²), gives two moments."""
    if distribution.kind == "pow":
        distribution = distribution.args[0]
    if distribution.kind == "matrix":
        law, parameters = _BY_NAME["N"], distribution.args[0].args
    else:
        word = distribution.text.partition("(")[0].rpartition("{")[2].strip("\\}")
        law, parameters = (
            _BY_NAME.get(word if len(word) == 1 else word.lower(), Law(-1)),
            distribution.args,
        )
    if law.arity != len(parameters):
        return []
    if law is _BY_NAME["N"] and parameters[1].text.partition("_")[0] == r"\sigma":
        parameters = (parameters[0], power(parameters[1], 2))
    values = dict(zip(map(sym, "ab"), parameters, strict=False))
    mean, variance = moment("expect", variable), moment("var", variable)
    moments = [
        rel(quantity, "=", substitute(read(formula, _PLAIN), values))
        for quantity, formula in ((mean, law.mean), (variance, law.variance))
        if formula
    ]
    return moments + ([rel(variable, law.least, ZERO)] if law.least else [])
