"""First, second and partial derivatives of randomly composed functions."""

from functools import partial
from random import Random

from ..fillers import coefficient, combination
from ..identity import Identity, Rule, Setting
from ..terms import ONE, ZERO, Term, add, apply, multiply, symbols
from . import logarithms, sums
from .logarithms import absolute, exp, log, sqrt

a, b, x, y = symbols("a b x y")
sin, cos = partial(apply, "sin"), partial(apply, "cos")
d_dx = partial(apply, "diff", name="x")

SINGLE = Setting("Let $x > 0$" + logarithms.CONSTANTS, logarithms.positive_point)
REAL = Setting("Let $x$ be a real number.", logarithms.real_point)


def differentiate(term: Term, by: Term) -> Term:
    """The textbook rules. The evaluator checks their result by difference quotients."""
    if not term.args or term.op == "entry":
        return ONE if term == by else ZERO
    args, slopes = term.args, [differentiate(arg, by) for arg in term.args]
    if all(slope == ZERO for slope in slopes):
        return ZERO
    inner, slope = args[0], slopes[0]
    match term.op:
        case "add":
            return add(*slopes)
        case "neg":
            return -slope
        case "mul":
            return add(*(multiply(*args[:k], s, *args[k + 1 :]) for k, s in enumerate(slopes)))
        case "div":
            return (slope * args[1] - inner * slopes[1]) / args[1] ** 2
        case "pow":
            return args[1] * inner ** (args[1] - 1) * slope
        case "log":
            return slope / inner
        case "sqrt":
            return slope / (2 * term)
    return slope * {"exp": term, "sin": cos(inner), "cos": -sin(inner)}[term.op]


def positive(rng: Random) -> Term:
    return combination(rng, [x, x**2, x**3], signed=False) + rng.randint(0, 5)


def function(rng: Random) -> Term:
    if rng.random() < 0.5:
        p, c = positive(rng), coefficient(rng, [a, b])
        return rng.choice([log(p), sqrt(p), p**c])
    t = combination(rng, [x, x**2, x**3], [a, b])
    return rng.choice([t, exp(t), sin(t), cos(t)])


def first(term: Term) -> Identity:
    return Identity(SINGLE, d_dx(term), differentiate(term, x))


def sum_rule(rng: Random) -> Identity:
    return first(coefficient(rng, [a, b]) * function(rng) - function(rng))


def product_rule(rng: Random) -> Identity:
    return first(function(rng) * function(rng))


def quotient_rule(rng: Random) -> Identity:
    return first(function(rng) / positive(rng))


def chain_rule(rng: Random) -> Identity:
    f, k = function(rng), rng.randint(1, 9)
    return first(rng.choice([(f + k) ** rng.randint(2, 4), log(f**2 + k), 1 / (k + exp(-f))]))


def second_derivative(rng: Random) -> Identity:
    f = function(rng) + positive(rng)
    return Identity(SINGLE, d_dx(d_dx(f)), differentiate(differentiate(f, x), x))


def partial_derivative(rng: Random) -> Identity:
    p, by = logarithms.positive(rng), rng.choice([x, y])
    f = rng.choice([log, sqrt, sin])(p) * combination(rng, [x * y, x**2 * y, x * y**2], [a, b])
    return Identity(logarithms.POSITIVE, apply("partial", f, name=by.name), differentiate(f, by))


def under_a_sum(rng: Random) -> Identity:
    u, v = (combination(rng, [sums.x, sums.y, sums.x**2, sums.x * sums.y]) for _ in range(2))
    loss, by = (u - a * v - b) ** rng.choice((2, 2, 3, 4)), rng.choice([a, b])
    setting = Setting(sums.SENTENCE.replace("real constants", "real variables"), sums.sample)
    left = apply("partial", sums.total(loss), name=by.name)
    return Identity(setting, left, sums.total(differentiate(loss, by)))


def slope_of_magnitude(rng: Random) -> Identity:
    t = combination(rng, [x, x**3, x**5], signed=False)
    p = combination(rng, [x, x**2, x**3])
    slope, rest = differentiate(t, x), differentiate(p, x)
    trap = logarithms.needs_positive(slope + rest, REAL)
    return Identity(REAL, d_dx(sqrt(t**2) + p), t * slope / absolute(t) + rest, trap)


RULES: list[Rule] = [
    sum_rule, product_rule, quotient_rule, chain_rule, second_derivative, partial_derivative,
    under_a_sum, slope_of_magnitude,
]  # fmt: skip
