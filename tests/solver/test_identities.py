"""`prove` and `expand`, on identities from a first course."""

import pytest
from solver_support import derived, prose, squeezed

DRAWS = {"assume": ["X_i iid", r"E[X_i] = \mu", r"Var(X_i) = \sigma^2"]}
SQUARE = {"shapes": {"A": "n x n", "B": "n x n", "x": "n"}}
REGRESSION = {"shapes": {"X": "n x p", "y": "n", "b": "p"}}
HAT = {"assume": "H = X(X^TX)^{-1}X^T", **REGRESSION}
TRUE = {
    r"\sum_{i=1}^n (x_i-\bar x)(y_i-\bar y) = \sum_{i=1}^n x_iy_i - n\bar x\bar y": {},
    r"\sum_{i=1}^n (x_i-a)^2 = \sum_{i=1}^n (x_i-\bar x)^2 + n(\bar x-a)^2": {},
    r"\sum_{i=1}^n\sum_{j=1}^n (x_i-x_j)^2 = 2n\sum_{i=1}^n (x_i-\bar x)^2": {},
    r"\sum_{i=1}^n x_i^2 \ge n\bar x^2": {},
    r"\sum_{k=1}^n k = n(n+1)/2": {"assume": "n > 2"},
    r"\sum_{k=0}^n r^k = \frac{1-r^{n+1}}{1-r}": {},
    r"\sum_{i=1}^{n+1} x_i = \sum_{i=1}^n x_i + x_{n+1}": {},
    r"\prod_{i=1}^n p^{x_i} = p^{\sum_{i=1}^n x_i}": {"assume": "p > 0"},
    "Var(aX+b) = a^2 Var(X)": {},
    "Cov(X+Y, X-Y) = Var(X) - Var(Y)": {},
    "Var(X-Y) = Var(X) + Var(Y)": {"assume": r"X \perp Y"},
    r"E[X^2] \ge E[X]^2": {},
    "Cov(X,Y) = E[Cov(X,Y|Z)] + Cov(E[X|Z], E[Y|Z])": {},
    "E[(Y-g(X))^2] = E[(Y-E[Y|X])^2] + E[(E[Y|X]-g(X))^2]": {},
    r"Var(\bar X) = \sigma^2/n": DRAWS,
    r"E[s^2] = \sigma^2": DRAWS,
    r"\frac{d}{dx}\frac{1}{1+e^{-x}} = \frac{1}{1+e^{-x}}\left(1-\frac{1}{1+e^{-x}}\right)": {},
    r"\frac{d^2}{dx^2} e^{-x^2/2} = (x^2-1)e^{-x^2/2}": {},
    "e^a e^b = e^{a+b}": {},
    r"\sin^2 x + \cos^2 x = 1": {},
    r"a^2 + b^2 \ge 2ab": {},
    "(AB)^{-1} = B^{-1}A^{-1}": SQUARE,
    r"x^TAx = \operatorname{tr}(Axx^T)": SQUARE,
    r"\det(AB) = \det(A)\det(B)": SQUARE,
    r"\nabla_b \|y-Xb\|^2 = -2X^T(y-Xb)": REGRESSION,
    "H^2 = H": HAT,
    r"\operatorname{tr}(H) = p": HAT,
}


@pytest.mark.parametrize("claim", TRUE)
def test_each_line_is_one_named_and_proved_move(claim):
    derivation = derived(prove=claim, **TRUE[claim])
    assert derivation.outcome == "proved"
    assert {step.verdict for step in derivation.steps} == {"proved"}
    assert "normal-form" not in {step.rule for step in derivation.steps}
    for before, step in zip(derivation.steps, derivation.steps[1:]):
        assert not step.continues or step.left == before.right


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("(a+b)^2 = a^2 + b^2", lambda a, b: (a + b) ** 2 == a**2 + b**2),
        (r"\sqrt{x^2} = x", lambda x: abs(x) == x),
    ],
)
def test_a_counterexample_really_is_one(claim, holds):
    derivation = derived(prove=claim)
    assert derivation.outcome == "wrong"
    assert not holds(**{name: int(text) for name, text in derivation.counterexample.items()})


def test_variances_do_not_add_without_independence():
    derivation = derived(prove="Var(X+Y) = Var(X) + Var(Y)")
    x, y = ([int(v) for v in derivation.counterexample[name].split(",")] for name in "XY")
    assert len(x) * sum(a * b for a, b in zip(x, y)) != sum(x) * sum(y)


def test_shapes_that_do_not_fit_refute_a_claim():
    derivation = derived(prove="(AB)^T = A^TB^T", shapes={"A": "n x m", "B": "m x k"})
    assert derivation.outcome == "wrong"
    assert "shapes do not fit" in prose(derivation)


@pytest.mark.parametrize(
    ("claim", "outcome"), [("E[X^4] = 3", "undecided"), ("E[X^2] = 2", "wrong")]
)
def test_a_named_distribution_is_not_refuted_by_another(claim, outcome):
    assert derived(prove=claim, assume=r"X \sim N(0, 1)").outcome == outcome


@pytest.mark.parametrize(
    ("start", "end"),
    [
        (r"\sum_{i=1}^n (x_i-\bar x)^2", r"\sum_{i=1}^nx_i^2-n\bar{x}^2"),
        ("(x+1)(x-1)(x+2)", "x^3+2x^2-x-2"),
        ("E[(X-Y)^2]", "E[X^2]-2E[XY]+E[Y^2]"),
    ],
)
def test_expand(start, end):
    assert [squeezed(formula) for formula in derived(expand=start).solution.values()] == [end]


def test_a_long_proof_gives_routine_moves_no_line_of_their_own():
    assert len(derived(prove=r"E[s^2] = \sigma^2", **DRAWS).steps) <= 18


def test_a_result_states_what_it_needs():
    assert r"provided 1 + x \ne 0" in prose(derived(expand=r"\frac{d}{dx}\frac{x^2}{1+x}"))


def test_a_huge_expansion_names_the_limit():
    derivation = derived(expand="(a+b+c+d+f)^{900}")
    assert derivation.outcome == "undecided"
    assert "limit" in prose(derivation)
