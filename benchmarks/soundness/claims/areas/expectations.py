"""Expectations, variances, covariances and conditional expectations."""

from functools import partial
from random import Random

from ..evaluate import Point
from ..fillers import coefficient, combination, nonzero
from ..identity import Identity, Rule, Setting, Trap
from ..terms import Term, apply, substitute, symbols
from ..variable import Variable, covariance

X, Y, Z, a, b, i, j, n = symbols("X Y Z a b i j n")
E, Var, Cov = (partial(apply, op) for op in ("E", "var", "cov"))


def draw(rng: Random, count: int) -> list[int]:
    return rng.sample(range(-4, 6), count)


def constants(rng: Random) -> Point:
    return {"a": nonzero(rng), "b": nonzero(rng)}


def dependent(rng: Random) -> Point:
    """X repeats its values, or else conditioning on it would reveal everything."""
    low, high = draw(rng, 2)
    others = {name: Variable(draw(rng, 5)) for name in "YZ"}
    return constants(rng) | others | {"X": Variable([low] * 2 + [high] * 3)}


def independent(rng: Random) -> Point:
    first, second = draw(rng, 3), draw(rng, 3)
    return constants(rng) | {"X": Variable(first * 3), "Y": Variable(sorted(second * 3))}


def uncorrelated(rng: Random) -> Point:
    first, second = Variable(draw(rng, 4)), Variable(draw(rng, 4))
    slope = covariance(first, second) / covariance(first, first)
    residual = second * slope.denominator + first * -slope.numerator
    return constants(rng) | {"X": first, "Y": residual}


def positive_constants(rng: Random) -> Point:
    return dependent(rng) | {"a": rng.randint(1, 5), "b": rng.randint(1, 5)}


def sequence(rng: Random) -> Point:
    variables = {k + 1: Variable(draw(rng, 3)) for k in range(rng.randint(1, 3))}
    return constants(rng) | {"X": variables, "n": len(variables)}


def independent_sequence(rng: Random) -> Point:
    point = independent(rng)
    return point | {"X": {1: point["X"], 2: point["Y"]}, "n": 2}


CONSTANTS = ", and let $a$ and $b$ be real constants."
GENERAL = Setting("Let $X$, $Y$ and $Z$ be random variables" + CONSTANTS, dependent)
TWO = Setting("Let $X$ and $Y$ be random variables" + CONSTANTS, dependent)
INDEPENDENT = Setting("Let $X$ and $Y$ be independent random variables" + CONSTANTS, independent)
UNCORRELATED = Setting("Let $X$ and $Y$ be uncorrelated random variables" + CONSTANTS, uncorrelated)
SEQUENCE = Setting(r"Let $X_1, \dots, X_n$ be random variables" + CONSTANTS, sequence)


def needs_independence(right: Term, setting: Setting = TWO) -> Trap:
    return Trap("dependence", right, setting, independent)


def mixture(rng: Random) -> Term:
    return combination(rng, [X, Y, Z, X * Y, Y * Z, X**2, Z**2], [a, b])


def function(rng: Random, of: Term) -> Term:
    return combination(rng, [of, of**2, of**3], [a, b])


def constant(rng: Random) -> Term:
    return coefficient(rng, [a, b])


def linearity(rng: Random) -> Identity:
    U, V, c, k = mixture(rng), mixture(rng), constant(rng), constant(rng)
    return Identity(GENERAL, E(c * U - V + k), c * E(U) - E(V) + k)


def affine_variance(rng: Random) -> Identity:
    U, c, k = mixture(rng), constant(rng), constant(rng)
    return Identity(GENERAL, Var(k - c * U), rng.choice([Var(U), E(U**2) - E(U) ** 2]) * c**2)


def bilinearity(rng: Random) -> Identity:
    U, V, W, c = mixture(rng), mixture(rng), rng.choice([X, Y, Z]), constant(rng)
    return Identity(GENERAL, Cov(c * U - W, V + constant(rng)), c * Cov(U, V) - Cov(V, W))


def bias_and_variance(rng: Random) -> Identity:
    U, c = mixture(rng), constant(rng)
    return Identity(GENERAL, E((U - c) ** 2), Var(U) + (E(U) - c) ** 2)


def variance_of_sum(rng: Random) -> Identity:
    U, V, c = function(rng, X), function(rng, Y), constant(rng)
    apart = Var(U) + c**2 * Var(V)
    return Identity(TWO, Var(U - c * V), apart - 2 * c * Cov(U, V), needs_independence(apart))


def mean_of_product(rng: Random) -> Identity:
    U, V = function(rng, X), function(rng, Y)
    return Identity(TWO, E(U * V), E(U) * E(V) + Cov(U, V), needs_independence(E(U) * E(V)))


def independent_product(rng: Random) -> Identity:
    U, V = function(rng, X), function(rng, Y)
    left, right = rng.choice(
        [(E(U * V), E(U) * E(V)), (Var(U * V), E(U**2) * E(V**2) - E(U) ** 2 * E(V) ** 2)]
    )
    trap = needs_independence(right, rng.choice([TWO, UNCORRELATED]))
    return Identity(INDEPENDENT, left, right, trap)


def uncorrelated_sum(rng: Random) -> Identity:
    c, k = constant(rng), constant(rng)
    left = Var(c * X + nonzero(rng, 1) * k * Y + constant(rng))
    right = c**2 * Var(X) + k**2 * Var(Y)
    return Identity(UNCORRELATED, left, right, Trap("dependence", right, TWO, uncorrelated))


def tower(rng: Random) -> Identity:
    U, V = function(rng, X), mixture(rng)
    return Identity(GENERAL, E(U * E(V, X)), E(U * V))


def known_factor(rng: Random) -> Identity:
    U, V, c = function(rng, X), function(rng, Y), constant(rng)
    trap = needs_independence(U * E(V) + c)
    return Identity(TWO, E(U * V + c, X), U * E(V, X) + c, trap)


def total_variance(rng: Random) -> Identity:
    U, c = mixture(rng), constant(rng)
    return Identity(GENERAL, Var(U + c), E((U - E(U, X)) ** 2) + Var(E(U, X)))


def standard_deviation(rng: Random) -> Identity:
    U, c = mixture(rng), rng.randint(1, 9) * rng.choice([a, b, a * b])
    deviation = apply("sqrt", Var(U))
    trap = Trap("negative", c * deviation, GENERAL, positive_constants)
    return Identity(GENERAL, apply("sqrt", Var(c * U)), apply("abs", c) * deviation, trap)


def variance_of_total(rng: Random) -> Identity:
    def total(body: Term, index: str = "i") -> Term:
        return apply("sum", 1, n, body, name=index)

    U, c = function(rng, apply("entry", i, name="X")), constant(rng)
    right = c**2 * total(total(Cov(U, substitute(U, i, j)), "j"))
    trap = Trap("dependence", c**2 * total(Var(U)), SEQUENCE, independent_sequence)
    return Identity(SEQUENCE, Var(c * total(U)), right, trap)


RULES: list[Rule] = [
    linearity, affine_variance, bilinearity, bias_and_variance, variance_of_sum, mean_of_product,
    independent_product, uncorrelated_sum, tower, known_factor, total_variance,
    standard_deviation, variance_of_total,
]  # fmt: skip
