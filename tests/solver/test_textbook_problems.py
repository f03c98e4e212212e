"""One problem for each strategy. The values are the textbook formulas, worked in plain Python."""

from math import e, exp, log, pi, sqrt

import pytest
from solver_support import derived, numbers, prose, squeezed

X = [1, 2, 4]
SOFTMAX = [exp(-k / 2) / sum(exp(-j / 2) for j in (1, 2, 3)) for k in (1, 2, 3)]
DESIGN = {"X": "n x p", "y": "n", "b": "p"}


def case(sense, formula, over, values, **keys):
    return pytest.param({sense: formula, "over": over, **keys}, values, id=formula)


def low(*parts, **keys):
    return case("minimize", *parts, **keys)


def high(*parts, **keys):
    return case("maximize", *parts, **keys)


UNIQUE = [
    low(r"\sum_i (y_i - a - b(x_i - \bar x))^2", "a,b", [4, 12 / 7], data={"x": X, "y": [2, 3, 7]}),
    low(r"\sum_{t=1}^T (y_t - a - bt)^2", "a,b", [-2 / 3, 3 / 2], data={"y": X}),
    low("E[e^{m-Y} - (m-Y)]", "m", [-log(sum(exp(-y) for y in X) / 3)], data={"Y": X}),
    high(
        r"\prod_{i=1}^n \frac{a m^a}{x_i^{a+1}}", "a", [3 / log(8 / 0.5**3)],
        assume=["a, m > 0", "x_i > m"], data={"x": X, "m": 0.5},
    ),
    high(
        r"\prod_{i=1}^n \frac{k}{s}\left(\frac{x_i}{s}\right)^{k-1} e^{-(x_i/s)^k}", "s", [sqrt(7)],
        assume=["s, k > 0", "x_i > 0"], data={"x": X, "k": 2},
    ),
    high(
        r"\prod_{i=1}^n p^{x_i}(1-p)^{1-x_i}", "p", [2 / 3],
        assume=[r"0 \le p \le 1", r"x_i \in \{0,1\}"], data={"x": [1, 0, 1]},
    ),
    high(
        r"\prod_{i=1}^n \frac{t^2}{1+t} e^{-t x_i}", "t", [(sqrt(184) - 4) / 14],
        assume=["t > 0", "x_i > 0"], data={"x": X},
    ),
    high(
        r"\sum_{k=1}^K (n_k + a_k - 1)\log p_k", "p_k", [[4 / 13, 2 / 13, 7 / 13]],
        assume=[r"n_k \ge 0", "a_k > 1"], subject_to=r"\sum_{k=1}^K p_k = 1",
        data={"n": [3, 0, 6], "a": [2, 3, 2]},
    ),
    high(r"-p\log p - (1-p)\log(1-p)", "p", [0.5], assume="0 < p < 1"),
    low(
        r"\sum_i p_i c_i + 2\sum_i p_i \log p_i", "p_i", [SOFTMAX],
        assume="p_i > 0", subject_to=r"\sum_i p_i = 1", data={"c": [1, 2, 3]},
    ),
    high(
        r"\sum_i a_i w_i", "w_i", [[0.6, 0.8]], subject_to=r"\sum_i w_i^2 = 1", data={"a": [3, 4]}
    ),
    high(
        r"\sum_i \log(s_i + p_i)", "p_i", [[5.5, 4.5]],
        subject_to=r"\sum_i p_i = 10", assume="s_i > 0", data={"s": [1, 2]},
    ),
    low(
        r"2\pi r^2 + 2\pi r h", "r,h", [(5 / pi) ** (1 / 3), 2 * (5 / pi) ** (1 / 3)],
        assume="r, h, V > 0", subject_to=r"\pi r^2 h = V", data={"V": 10},
    ),
    low("xy + 2xz + 2yz", "x,y,z", [4, 4, 2], assume="x, y, z > 0", subject_to="xyz = 32"),
    high("x + y", "x,y", [1, 1], subject_to="x^4 + y^4 = 2"),
    high(r"\log x + y", "x,y", [0.5, 0], assume=["x > 0", r"y \ge 0"], subject_to="x + y = 1/2"),
    high("pq - 2q", "q", [4], assume="p = 10 - q"),
    low("(x-a)^2", "x", [2], assume=[r"0 \le x \le M", "M > 0"], data={"a": 5, "M": 2}),
    high("x^2", "x", [2], assume=r"-1 \le x \le 2"),
    low("(x^2-3)e^x", "x", [1]),
    low("x^x", "x", [1 / e], assume="x > 0"),
    low(r"\sqrt{x^2+9}/2 + (8-x)/4", "x", [sqrt(3)], assume=r"0 \le x \le 8"),
    high(r"\sin x + \cos x", "x", [pi / 4], assume=r"0 \le x \le \pi"),
    low("(1-x)^2 + 100(y-x^2)^2", "x,y", [1, 1]),
    high("x e^{-x^2-y^2}", "x,y", [sqrt(0.5), 0]),
    low(
        r"\|b\|^2", "b", [[1 / 14, 2 / 14, 3 / 14]],
        subject_to="Xb = y", shapes=DESIGN, data={"X": [[1, 2, 3]], "y": [1]},
    ),
    high(
        "a^T x", "x", [[0.6, 0.8]],
        subject_to="x^T x = 1", shapes={"a": "n", "x": "n"}, data={"a": [3, 4]},
    ),
    low(r"\|y - tx\|^2", "t", [1], shapes={"x": "n", "y": "n"}, data={"x": [1, 2], "y": [3, 1]}),
    low(
        r"\|y - Xb - c\mathbf{1}\|^2", "b,c", [1, -1],
        shapes=DESIGN, data={"X": [[2], [3], [5]], "y": X},
    ),
    low(
        r"\sum_{i=1}^n \|x_i - m\|^2", "m", [[2, 3]],
        shapes={"x_i": "d", "m": "d"}, data={"x": [[1, 2], [3, 4]]},
    ),
    # Squaring gives x^2 = 3x, and the root that matters is the one that dividing would lose.
    low(r"\frac23(1+x)^{3/2} - x + x^2/2 + y^2", "x,y", [0, 0], assume="x > -1"),
    high(
        r"\prod_{k=1}^K t_k^{a_k-1}", "t_k", [[1 / 7, 2 / 7, 4 / 7]],
        assume=[r"t_k \ge 0", "a_k > 1"], subject_to=r"\sum_{k=1}^K t_k = 1", data={"a": [2, 3, 5]},
    ),
    low(
        "px + qy", "x,y", [4, 1], assume=["x, y, p, q, u > 0", "0 < r < 1"],
        subject_to="x^r + y^r = u", data={"p": 1, "q": 2, "r": 0.5, "u": 3},
    ),
]  # fmt: skip


@pytest.mark.parametrize(("keys", "values"), UNIQUE)
def test_a_unique_optimum(keys, values):
    derivation = derived(**keys)
    assert derivation.outcome == "unique"
    assert "no further" not in prose(derivation)
    for name, value in zip(keys["over"].split(","), values, strict=True):
        assert numbers(derivation)[name] == pytest.approx(value)


POISSON = r"\prod_{i=1}^n \frac{m^{x_i} e^{-m}}{x_i!}"
NORMAL = r"-\frac{n}{2}\log\sigma^2 - \frac{1}{2\sigma^2}\sum_{i=1}^n (x_i-\mu)^2"
ENDINGS = [
    high("x^3 - 3x", "x", "several", assume=r"-2 \le x \le 2"),
    low("x^2 + y^2", "x,y", "several", subject_to="xy = 1"),
    low("x^2 + y^2", "x,y", "several", subject_to="x^2 + xy + y^2 = 3"),
    low("x^2 + 1/x^2 + y^2", "x,y", "several"),
    low("x^3 - 3x", "x", "local-only"),
    low(r"\frac23(1+x)^{3/2} - x - x^2/6", "x", "local-only", assume="x > -1"),
    # The roots of its cubics are nested surds.
    low("2x - (x-1)^2/x + 2/(x^2-1)", "x", "local-only"),
    low("x + 1/x", "x", "local-only"),
    low("x^3 + e^{3y} - 3xe^y", "x,y", "local-only"),
    low("x + y", "x,y", "local-only", subject_to="xy = 1"),
    low("x^3", "x", "no-optimum"),
    low("1/(x-2)", "x", "no-optimum", assume=r"0 \le x \le 2"),
    low(r"-x^2 + a\sqrt{x}", "x", "no-optimum", assume="x > 0", data={"a": -2}),
    low("(y-x^2)(y-2x^2)", "x,y", "no-optimum"),
    high("ax^2 + bx", "x", "no-optimum", assume="a > 0"),
    high("x^T A x", "x", "no-optimum", assume=r"A \succ 0", shapes={"A": "n x n", "x": "n"}),
    high(POISSON, "m", "no-optimum", assume=["m > 0", r"x_i \ge 0"], data={"x": [0, 0]}),
    high(NORMAL, r"\mu,\sigma^2", "no-optimum", data={"x": [2, 2]}),
    low("(x^2+y^2-1)^2", "x,y", "infinitely-many"),
    low("(x+y)^2", "x,y", "infinitely-many", subject_to="x + y = 1"),
    low(
        r"\|y - Xb\|^2", "b", "infinitely-many",
        shapes=DESIGN, data={"X": [[1, 2], [2, 4], [3, 6]], "y": [1, 3, 4]},
    ),
    # A dummy for each group, and an intercept as well.
    low(r"\sum_i (y_i - a - bu_i - c(1-u_i))^2", "a,b,c", "infinitely-many"),
    low(r"\sum_i (y_i - a - bu_i - c(2-3u_i) - gx_i - hz_i)^2", "a,b,c,g,h", "infinitely-many"),
    low(r"\sum_i (y_i - a - bx_i - ckx_i)^2", "a,b,c", "infinitely-many"),
    low("e^x + x^2", "x", "no-closed-form"),
    # The values of m cannot be chosen one at a time.
    low("E[(Y - m(X))^2 + E[m(X)]]", "m(X)", "undecided"),
    low("E[(Y - m(X) - m(0))^2]", "m(X)", "undecided"),
    # Each of these has an optimum that the first-order conditions would miss.
    low(r"\sqrt{x^2+y^2} + x/2", "x,y", "undecided"),
    low("x", "x,y", "undecided", subject_to="y^2 = x^3"),
    high("e^x - x^2 - 3x", "x", "undecided", assume=r"-2 \le x \le 4"),
    low(r"\sqrt{x^2} + x/2", "x", "undecided"),
    high("x^3 + 3ye^{-y} - y", "x,y", "undecided"),
    low("|x - 1|", "x", "undecided"),
    # These do have closed forms, so we must not say that they have none.
    high(r"\sum_i \cos(x_i - m)", "m", "undecided"),
    low(r"x^2 + \cos x", "x", "undecided"),
    low("(x-a)^2 e^x + (x-a)^4", "x", "undecided"),
    # No point is in the domain.
    high(r"\log x + \log(a - x)", "x", "undecided", data={"a": -1}),
]  # fmt: skip


@pytest.mark.parametrize(("keys", "outcome"), ENDINGS)
def test_an_honest_ending(keys, outcome):
    assert derived(**keys).outcome == outcome


@pytest.mark.parametrize(
    ("keys", "proviso"),
    [
        ({"minimize": "a(x^4 - 4x)"}, "provided a > 0"),
        ({"minimize": "x^3/3 + a^2 x"}, r"a \ne 0"),
        ({"maximize": r"\frac{1}{B} x^a (1-x)^b", "assume": ["0 < x < 1", "a, b > 0"]}, "B > 0"),
    ],
)
def test_the_text_states_what_the_outcome_needs(keys, proviso):
    assert proviso in prose(derived(over="x", **keys))


def test_a_failed_proviso_is_not_said_to_rule_out_another_root():
    """For a < 0 the derivative is zero at x = -a."""
    text = prose(derived(minimize="x^3/3 - 2a^2 x + a x^2/2", over="x", assume="x > 0"))
    assert "provided" in text
    assert "nowhere zero" not in text


def test_an_undecided_derivation_boxes_no_answer():
    derivation = derived(minimize="x^2 + xy + y^2 - x + 4y", over="x,y", assume=r"x, y \ge 0")
    assert derivation.outcome == "undecided"
    assert not any(step.boxed for step in derivation.steps)


@pytest.mark.parametrize(
    ("keys", "formula"),
    [
        low(r"\sum_{i=1}^n\sum_{j=1}^m (y_{ij}-t_i)^2", "t_i", r"\frac{1}{m}\sum_{j=1}^my_{ij}"),
        low(
            r"\sum_{i=1}^n (x_i-m)^T S^{-1} (x_i-m)", "m", r"\frac{1}{n}\sum_{i=1}^nx_i",
            assume=r"S \succ 0", shapes={"x_i": "d", "m": "d", "S": "d x d"},
        ),
        low(
            r"\sum_{h=1}^H S_h^2/n_h", "n_h", r"\frac{mS_h}{\sum_{j=1}^HS_j}",
            assume=["n_h > 0", "S_h > 0", "m > 0"], subject_to=r"\sum_{h=1}^H n_h = m",
        ),
        low(
            "rK + wL", "K,L", r"q\left(\frac{aw}{r(1-a)}\right)^{1-a}",
            assume=["K, L, r, w, q > 0", "0 < a < 1"], subject_to="K^a L^{1-a} = q",
        ),
    ],
)  # fmt: skip
def test_the_first_formula_is_the_textbooks(keys, formula):
    assert squeezed(next(iter(derived(**keys).solution.values()))) == formula


def test_a_best_choice_that_exists_only_sometimes_is_not_called_global():
    """For y < 0 this falls without bound as x does."""
    assert derived(minimize="e^x - xy + 2(y-2)^2", over="x,y").outcome != "unique"


def test_a_numerical_optimum_solves_the_conditions():
    x = numbers(derived(minimize="e^x + x^2", over="x"))["x"]
    assert exp(x) + 2 * x == pytest.approx(0, abs=1e-12)


def test_logistic_regression_with_a_vector_of_weights():
    rows, labels = [[1, 1], [1, 2], [1, 3], [1, 4]], [0, 1, 0, 1]
    derivation = derived(
        maximize=r"\sum_{i=1}^n \left(y_i w^T x_i - \log(1 + e^{w^T x_i})\right)",
        over="w",
        shapes={"x_i": "d", "w": "d"},
        data={"x": rows, "y": labels},
    )
    a, b = numbers(derivation)["w"]
    gaps = [y - 1 / (1 + exp(-a - b * x)) for (_, x), y in zip(rows, labels)]
    assert derivation.outcome == "no-closed-form"
    assert [sum(gaps), sum(g * x for g, (_, x) in zip(gaps, rows))] == pytest.approx(
        [0, 0], abs=1e-9
    )


def test_separated_classes_have_no_numerical_estimate():
    derivation = derived("logistic-regression", data={"x": [1, 2, 3, 4], "y": [0, 0, 1, 1]})
    assert (derivation.outcome, derivation.values) == ("undecided", {})


def test_six_predictors_recover_an_exact_plane():
    columns = {f"x_{k}": [(i * i * k + i**k) % 11 for i in range(1, 13)] for k in range(1, 7)}
    response = [7 + sum(k * x for k, x in enumerate(row, 1)) for row in zip(*columns.values())]
    terms = " + ".join(f"b_{k} x_{{i{k}}}" for k in range(1, 7))
    over = [f"b_{k}" for k in range(7)]
    derivation = derived(fit=f"y_i = b_0 + {terms}", over=over, data={**columns, "y": response})
    assert list(derivation.values.values()) == [7, 1, 2, 3, 4, 5, 6]


def test_many_predictors_that_repeat_each_other_fit_in_many_ways():
    columns = {f"x_{k}": [k, 2 * k, 3 * k, 5 * k, 7 * k, 8 * k] for k in range(1, 6)}
    terms = " + ".join(f"b_{k} x_{k}" for k in range(1, 6))
    over = [f"b_{k}" for k in range(1, 6)]
    derivation = derived(fit=f"y = {terms}", over=over, data={**columns, "y": [1, 0, 2, 5, 3, 4]})
    assert derivation.outcome == "infinitely-many"


@pytest.mark.parametrize(
    "formula", ["(x + a + b + c + d)^{900}", "(x + a + b + c + d)^{30} + e^x", "x^{x^{x^{x^{x}}}}"]
)
def test_work_past_a_limit_is_undecided(formula):
    assert derived(minimize=formula, over="x").outcome in ("undecided", "no-closed-form")
