"""Products, transposes, inverses, traces, determinants and gradients."""

from functools import partial
from random import Random

from ..evaluate import Point
from ..fillers import coefficient, combination
from ..identity import Identity, Rule, Setting, Trap
from ..matrix import Matrix, identity
from ..terms import Term, apply, symbols

A, B, C, IDENTITY, n, u, v = symbols("A B C I n u v")
tr, det = (partial(apply, op) for op in ("trace", "det"))


def draw(rng: Random, height: int, width: int) -> Matrix:
    return Matrix([rng.choices(range(-4, 5), k=width) for _ in range(height)])


def general(rng: Random, orders: tuple[int, ...] = (2, 2, 3)) -> Point:
    order = rng.choice(orders)
    point: Point = {name: draw(rng, order, order) for name in "ABC"}
    return point | {name: draw(rng, order, 1) for name in "uv"} | {"I": identity(order), "n": order}


def invertible(rng: Random) -> Point:
    while True:
        point = general(rng)
        if all(point[name].det() for name in "ABC"):
            return point


def symmetric(rng: Random) -> Point:
    point = general(rng)
    return point | {name: point[name] + point[name].transpose() for name in "ABC"}


def sentence(adjective: str = "", more: str = "") -> str:
    return rf"Let $A$, $B$ and $C$ be {adjective}$n \times n$ matrices{more}."


WITH_VECTORS = r", and let $u, v \in \mathbb{R}^n$"
SQUARE = Setting(sentence(), general)
VECTORS = Setting(sentence(more=WITH_VECTORS), general)
INVERTIBLE = Setting(sentence("invertible "), invertible)
SYMMETRIC = Setting(sentence("symmetric ", WITH_VECTORS), symmetric)
WITH_IDENTITY = Setting(sentence(more=", and let $I$ be the identity matrix"), general)


def matrix(rng: Random) -> Term:
    return combination(rng, [A, B, C, A.T, B.T, C.T, A * B, B * C, C * A, A.T * C])


def word(rng: Random) -> Term:
    """Invertible whenever A, B and C are."""
    first, second = (rng.choice([M, M, M.T, M**2]) for M in rng.sample([A, B, C], 2))
    return rng.choice([first, first * second])


def transposed_product(rng: Random) -> Identity:
    P, Q, R = matrix(rng), matrix(rng), word(rng)
    return Identity(SQUARE, (P * Q + R).T, Q.T * P.T + R.T)


def binomial(rng: Random) -> Identity:
    P, Q = matrix(rng), word(rng)
    left, right = rng.choice(
        [
            ((P + Q) ** 2, P**2 + P * Q + Q * P + Q**2),
            ((P + Q) * (P - Q), P**2 - P * Q + Q * P - Q**2),
            ((P - Q).T * (P - Q), P.T * P - P.T * Q - Q.T * P + Q.T * Q),
        ]
    )
    return Identity(SQUARE, left, right)


def inverse_of_product(rng: Random) -> Identity:
    P, Q, c = word(rng), word(rng), coefficient(rng)
    left, right = rng.choice(
        [((c * P * Q) ** -1, Q**-1 * P**-1), ((c * P * Q.T) ** -1, (Q**-1).T * P**-1)]
    )
    return Identity(INVERTIBLE, left, 1 / c * right)


def difference_of_inverses(rng: Random) -> Identity:
    P, Q, c = word(rng), word(rng), coefficient(rng)
    return Identity(INVERTIBLE, P**-1 * (Q - c * P) * Q**-1, P**-1 - c * Q**-1)


def push_through(rng: Random) -> Identity:
    P, Q, ridge = word(rng), word(rng), coefficient(rng) * IDENTITY
    return Identity(WITH_IDENTITY, (P * Q + ridge) ** -1 * P, P * (Q * P + ridge) ** -1)


def cyclic_trace(rng: Random) -> Identity:
    P, Q, R = matrix(rng), word(rng), word(rng)
    return Identity(SQUARE, tr(P * Q * R), rng.choice([tr(R * P * Q), tr(R.T * Q.T * P.T)]))


def reversed_trace(rng: Random) -> Identity:
    P, Q = matrix(rng), word(rng)
    # For two matrices of order 2, but no higher, a word and its reverse have one trace.
    larger = Setting(SQUARE.sentence, partial(general, orders=(3,)))
    trap = Trap("larger-n", tr(Q * P * Q**2 * P**2), larger, partial(general, orders=(2,)))
    return Identity(SQUARE, tr(P**2 * Q**2 * P * Q), tr(Q * P**2 * Q**2 * P), trap)


def determinant(rng: Random) -> Identity:
    P, Q, c = matrix(rng), word(rng), coefficient(rng)
    return Identity(SQUARE, det(c * P * Q.T), c**n * det(P) * det(Q))


def outer_product(rng: Random) -> Identity:
    P, Q = matrix(rng), word(rng)
    return Identity(VECTORS, tr(P * u * v.T * Q), v.T * Q * P * u)


def quadratic_form(rng: Random) -> Identity:
    P, c = matrix(rng), coefficient(rng)
    right = u.T * P * u - c * u.T * (P + P.T) * v + c**2 * v.T * P * v
    return Identity(VECTORS, (u - c * v).T * P * (u - c * v), right)


def symmetric_form(rng: Random) -> Identity:
    P = combination(rng, [A, B, C, A**2, B**2, A * B * A, C * A * C])
    c = coefficient(rng)
    left = (u + c * v).T * P * (u + c * v)
    right = u.T * P * u + 2 * c * u.T * P * v + c**2 * v.T * P * v
    return Identity(SYMMETRIC, left, right, Trap("asymmetry", right, VECTORS, symmetric))


def gradient(rng: Random) -> Identity:
    P, Q = matrix(rng), word(rng)
    function, right = rng.choice(
        [
            (u.T * P * u - v.T * Q * u, (P + P.T) * u - Q.T * v),
            ((P * u - Q * v).T * (P * u - Q * v), 2 * P.T * (P * u - Q * v)),
        ]
    )
    return Identity(VECTORS, apply("grad", function, name="u"), right)


RULES: list[Rule] = [
    transposed_product, binomial, inverse_of_product, difference_of_inverses, push_through,
    cyclic_trace, reversed_trace, determinant, outer_product, quadratic_form, symmetric_form,
    gradient,
]  # fmt: skip
