"""How the page around a step bears on its verdict."""

import pytest

from derive.checker.run import check_source


def verdicts(text, format="markdown"):
    return " ".join(step.verdict for step in check_source(text, format).steps)


def rows(*lines):
    return "\n$$\n" + " \\\\\n".join(lines) + "\n$$\n"


def test_a_finding_has_its_place_counterexample_and_fix():
    (step,) = check_source("Expand:\n$$\n(x+3)^2 = x^2 - 6x + 9 = x^2 + 9 - 6x\n$$").wrong
    x = int(step.counterexample["x"])
    assert (step.line, step.column, step.suggestion) == (3, 9, "x^2 + 6x + 9")
    assert step.sides == (str((x + 3) ** 2), str((x - 3) ** 2))
    assert step.excerpt.text[step.excerpt.start : step.excerpt.end] == "- 6x"


def test_a_row_that_the_next_one_disowns_is_the_only_finding():
    text = rows("2(x + 3) &= 2x + 3", "&= 2x + 6", "&= 6 + 2x")
    assert verdicts(text) == "wrong undecided proved"


def test_a_statement_does_not_confirm_itself():
    assert verdicts(r"Let $a b = c + 1$ and $c > 0$. Then $$a b = c + 1$$ and $$c > 0$$") == (
        "given given given given"
    )


def test_a_theorem_does_not_vouch_for_its_own_proof():
    text = (
        "**Theorem.** Let $X$ be a random variable. Then $$E[X^3] = 3 m^2 + m^4 + 7 m$$\n\n"
        "**Proof.** We have $$2E[X^3] = 6m^2 + 2m^4 + 14m$$"
    )
    assert not {"proved", "tested"} & {*verdicts(text).split()[1:]}


def test_a_theorem_is_checked_against_its_proof():
    text = (
        "**Theorem.** The risk is given by $$R(c) = (1 + c)^2 m^2 + c^2 v + c m$$\n\n"
        "**Proof.** Define $$R(c) = (m - cm)^2 + c^2 v + c m = (1 - c)^2 m^2 + c^2 v + c m$$"
    )
    assert verdicts(text) == "wrong given proved"


def test_a_where_clause_counts_before_its_display():
    assert verdicts(rows("x^2 + 2x + 1 &= (x + 1)^2", "&= u^2") + "where $u = x + 1$.") == (
        "proved proved given"
    )


def test_a_value_is_not_put_into_an_identity():
    text = "If $n = 1$ there is nothing to do. In general," + rows(
        "n(n + 1) &= n^3 + n", "&= n + n^3"
    )
    assert verdicts(text) == "given wrong proved"


def test_an_exercise_forgets_the_one_before():
    text = "## Exercise 1\nLet $x > 0$.\n\n## Exercise 2\nFor any real $x$,"
    assert verdicts(text + rows(r"\sqrt{4x^2} &= 2\sqrt{x^2}", "&= 2x")) == "given proved wrong"


PRODUCT = rows("E[(X + 1)Y] &= E[XY] + E[Y]", "&= E[X] E[Y] + E[Y]")


@pytest.mark.parametrize(
    ("prose", "last"),
    [
        ("Let $X$ and $Y$ be independent.", "proved"),
        ("The two are drawn independently.", "proved"),
        ("Let $X$ and $Y$ be random variables.", "wrong"),
        ("Let $X$ and $Y$ be random variables that are not independent.", "wrong"),
        ("Wir rechnen weiter.", "undecided"),
        (r"<!-- derive: assume X \perp Y -->", "proved"),
    ],
)
def test_independence_comes_from_the_prose(prose, last):
    assert verdicts(prose + PRODUCT).split()[-1] == last


def test_a_design_matrix_is_never_taken_for_symmetric():
    text = "The covariance is known, and $X$ is a matrix." + rows(
        "(y - Xb)^T y &= y^T y - b^T X^T y", "&= y^T y - b^T X y"
    )
    assert verdicts(text).split()[-1] != "proved"


@pytest.mark.parametrize(
    "text",
    [
        "<!-- derive: ignore -->\n$$2 + 2 = 5$$",
        "So $2 + 2 = 5$. <!-- derive: ignore -->",
        "$$\n2 + 2 = 5 % derive: ignore\n$$",
    ],
)
def test_a_comment_skips_a_step(text):
    assert verdicts(text + "\n\nAnd $3 + 3 = 7$.") == "given wrong"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"So $$\frac{p(a,b)}{p(b)} = \frac{p(b|a)p(a)}{p(b)}$$", "proved"),
        (r"$$\log \mathcal{N}(y; m, 1) = -\frac12\log(2\pi) - \frac12 (y-m)^2$$", "proved"),
        (r"Let $e \in \mathbb{R}^n$. $$\sum_{i=1}^n e_i^2 = e^T e$$", "tested"),
        (rows(r"p(t|k) &\propto \binom{n}{k} t^k", r"&\propto t^k"), "given proved"),
        (r"Let $X \sim N(m, s^2)$. Then $$E[X^2] = s^2 + m^2$$", "given proved"),
        (rows("x^2 &= 9", r"x &= \pm 3"), "given proved"),
        (rows(r"2(a &+ b", r"&+ c) = 2a + 2b + 2c"), "proved"),
        (r"$$\int_0^2 3 f(x) \, dx = 3 \int_0^2 f(t) \, dt$$", "proved"),
    ],
)
def test_what_every_reader_knows(text, expected):
    assert verdicts(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Solve the system" + rows("x + y &= 3", "x - y &= 3"),
        r"The data give $$\sum x_i^2 = 14, \quad \sum x_i^3 = 36 \\ \sum x_i^4 = 98$$",
        "Let $f(x) = 2x$ for $0 < x < 1$."
        r"$$m = \int_{-\infty}^\infty x f(x) dx = \int_0^1 2x^2 dx$$",
        r"So $0.2 \times 50 = 10\%$ of them, and $1.96 \times 0.365 = 0.716$.",
        r"$$g = \frac{d}{dx_k} x_i a_{ij} x_j = a_{kj} x_j + x_i a_{ik} = (a_{ki} + a_{ik}) x_i$$",
        r"$$u = \operatorname{erf}(z) \implies \operatorname{erf}^{-1}(u) = z$$",
        rows(
            r"P(X = 1) &= \frac{p}{2} + \frac{p^2}{4}", r"P(X = 3) &= \frac{p}{2} - \frac{p^2}{4}"
        ),
        "Let $f(x) = x^3 + 2x + 1$. The other curve is $$f(x) = x^3 - 2x + 1$$",
        "One might write $(a+b)^2 = a^2 + ab + b^2$. This is false.",
        rows(r"2\left(a + b &= 2a + b", "&= b + 2a"),
    ],
)
def test_these_are_no_slips(text):
    assert "wrong" not in verdicts(text)


NESTED = (
    "".join(rf"\sum_{{{i}=1}}^{{10}}" for i in "ijklmpqrstuv")
    + "(i + j + k + l + m + p + q + r + s + t + u + v)"
)


@pytest.mark.parametrize(
    "formula",
    [
        "9^{9^{9^{9}}} + 1 = 1 + 9^{9^{9^{9}}}",
        r"(10^9)! = 10^9 (10^9 - 1)!",
        r"\sum_{i=1}^{10^{12}} \frac{1}{i} = 28 + 1",
        NESTED + r" = 66 \cdot 10^{12}",
        "(" * 5000 + "x" + ")" * 5000 + " = x",
        r"\def\a{\a\a} \a = 1",
        "x = " + r"\left(" * 40_000,
    ],
    ids=["tower", "factorial", "long sum", "nested sums", "brackets", "macro", "unclosed"],
)
def test_past_a_limit_a_step_names_it_and_the_rest_goes_on(formula):
    first, last = check_source(f"$${formula}$$\n\nThen $1 + 1 = 2$.").steps
    assert first.verdict in ("undecided", "unread")
    assert "limit" in first.message
    assert last.verdict == "proved"


def test_a_bound_is_not_proved_by_assuming_it():
    text = r"The weights are positive. Let $$z = a x + b y$$ and so $$a \ne 0$$"
    assert "proved" not in verdicts(text)


def test_a_gradient_of_a_function_given_by_its_entries_is_no_slip():
    text = (
        r"Let $f(\mathbf{x}) = x_1^2 + 2x_2^2$. Then $$\nabla f(\mathbf{x}) = [2x_1, 4x_2]^\top$$"
    )
    assert "wrong" not in verdicts(text)


@pytest.mark.parametrize(
    "claim",
    [
        r"E[g(X)] = g(E[X])",
        r"G(0) + 1 = F(0) + 1",
        r"\operatorname{Var}(X + Y) = \operatorname{Var}(X)",
        r"E[XY] = X E[Y]",
        r"\log(x) y = \log x + \log y",
    ],
)
def test_a_strained_reading_confirms_nothing(claim):
    assert verdicts(f"Then $${claim}$$") in ("undecided", "given", "wrong")


def test_a_word_about_one_matrix_grants_nothing_about_another():
    text = "Let $R$ be an idempotent matrix and $Q$ a matrix. Then $$R^2 = R$$ and $$Q^2 = Q$$"
    first, second = verdicts(text).split()
    assert first == "proved" and second not in ("proved", "tested")


@pytest.mark.parametrize(
    "claim",
    ["(a+b)^2 = a^2 + b^2", r"\log(ab) = \log a \log b", r"\frac1{a+b} = \frac1a + \frac1b"],
)
def test_a_function_spread_over_a_sum_or_product_is_wrong_even_inline(claim):
    assert verdicts(f"We use ${claim}$ here.") == "wrong"


def test_a_change_is_one_name():
    assert verdicts("Then" + rows(r"(x + \Delta x)^2 - x^2 = 2x \Delta x + \Delta x^2")) == "proved"


def test_an_empty_expectation_is_unread():
    assert verdicts("So $E[]^2 = 1$.") == "unread"


def test_two_stars_are_not_read_as_a_product():
    assert verdicts("So $(a+b)**2 = a**2 + 2ab + b**2$.") == "unread"
